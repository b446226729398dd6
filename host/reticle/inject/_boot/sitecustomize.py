"""`reticle run` puts this folder on PYTHONPATH, so that every Python process runs it first.

Any version of Python may read it, so it keeps to old syntax.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
STAGE = os.environ.get("RETICLE_STAGE", "")


def load_agent() -> None:
    """Our package alone is made importable, and none of the libraries that are installed beside it."""
    from importlib import import_module, util

    folder = os.path.dirname(os.path.dirname(HERE))
    spec = util.spec_from_file_location("reticle", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    sys.modules["reticle"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["reticle"])
    # It comes first because it imports `socket`, whose hook needs the rest of the agent to be whole.
    staging = import_module("reticle.inject._agent.stage.start") if STAGE else None
    import_module("reticle.inject._agent.hooks").start_with_process()
    if staging:
        staging.start()


def run_next() -> None:
    """The `sitecustomize` that this one hides."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


sys.path[:] = [each for each in sys.path if os.path.abspath(each) != HERE]
try:
    if sys.version_info < (3, 10):
        raise RuntimeError("it needs Python 3.10 or newer")
    load_agent()
except Exception as error:
    sys.stderr.write("Reticle does not watch " + sys.executable + ": " + str(error) + "\n")
    if '"fence":"none"' in STAGE:  # With no fence, nothing else would keep it from the developer's own data.
        sys.stderr.flush()
        os._exit(1)
run_next()
