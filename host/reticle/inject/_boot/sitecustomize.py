"""`reticle run` puts this folder on PYTHONPATH, so that every Python process runs it first.

Any version of Python may read it, so it keeps to old syntax.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
IS_STAGED = "RETICLE_STAGE" in os.environ


def load_agent() -> None:
    """Our package alone is made importable, and none of the libraries that are installed beside it."""
    from importlib import import_module, util

    folder = os.path.dirname(os.path.dirname(HERE))
    spec = util.spec_from_file_location("reticle", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    sys.modules["reticle"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["reticle"])
    import_module("reticle.inject._agent.hooks").start_with_process()
    if IS_STAGED:
        import_module("reticle.inject._staging.hooks").start()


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
    if IS_STAGED:  # It would open the developer's own database.
        sys.stderr.flush()
        os._exit(1)
run_next()
