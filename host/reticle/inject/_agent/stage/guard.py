"""Where no supervisor watches the process, Python's audit events are asked about in its place."""

import os
import sys
from _socket import SOCK_STREAM
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from reticle.inject._agent import control
from reticle.inject._agent.places import is_pythons_own_enquiry, sqlite_file
from reticle.inject._agent.stage import native
from reticle.inject._agent.stage.programs import unwatched_in_shell, unwatched_program

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT


def _folder_of(descriptor: int | None) -> str:
    if descriptor is None or descriptor < 0:
        return os.getcwd()
    with suppress(OSError):
        return os.readlink(f"/proc/self/fd/{descriptor}")
    import fcntl

    return os.fsdecode(fcntl.fcntl(descriptor, getattr(fcntl, "F_GETPATH"), bytes(1024)).rstrip(b"\0"))  # noqa: B009


def require_writable(path: Any, folder: int | None = None, *, follows_link: bool = True) -> None:
    if isinstance(path, int) or path is None:
        return
    given = os.fsdecode(path)
    given = given if os.path.isabs(given) else os.path.join(_folder_of(folder), given)
    parent, name = os.path.split(given.rstrip(os.sep) or given)
    real = os.path.realpath(given) if follows_link else os.path.normpath(os.path.join(os.path.realpath(parent), name))
    if given != os.devnull and not real.startswith("/proc/"):
        control.require_writable(given, real)


def _entry(path: Any, folder: int | None = None) -> None:
    require_writable(path, folder, follows_link=False)


def _open(path: Any, _mode: object, flags: int) -> None:
    if flags & _WRITING:
        require_writable(path)


def _make_folder(path: Any, _mode: int, folder: int) -> None:
    if folder >= 0 or not os.path.lexists(path):
        _entry(path, folder)


def _move(source: Any, target: Any, source_folder: int, target_folder: int) -> None:
    _entry(source, source_folder)
    _entry(target, target_folder)


def _link(source: Any, target: Any, source_folder: int, target_folder: int) -> None:
    require_writable(source, source_folder)
    _entry(target, target_folder)


def _connect(line: Any, address: Any) -> None:
    """One that `network` has led to the stage passes. One from a socket of another class is only asked about."""
    assert control.setup
    if line.type != SOCK_STREAM or address == ("127.0.0.1", control.setup["port"]):
        return
    host, port = address[:2] if isinstance(address, tuple) else (os.path.abspath(os.fsdecode(address)), 0)
    if control.ask({"kind": "connecting", "host": host, "port": port}).get("port"):
        control.ask({"kind": "running", "sort": "library", "name": type(line).__module__.partition(".")[0]})


def _require_watched(name: str | None) -> None:
    if name and not is_pythons_own_enquiry():
        control.ask({"kind": "running", "sort": "program", "name": name})


def _run(program: Any, words: Any, cwd: Any, env: Any) -> None:
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if env is None else env).items()}
    folder = os.path.abspath(os.fsdecode(cwd or "."))
    if isinstance(words, str | bytes):
        return _require_watched(unwatched_in_shell(os.fsdecode(words), env, folder))
    given = [os.fsdecode(each) for each in (program or words[0], *words[1:])]
    return _require_watched(unwatched_program(given, env, folder))


def _import(module: str, file: str | None, *_search: object) -> None:
    """The event has a file only for compiled code."""
    if not file or module.partition(".")[0] in sys.stdlib_module_names or not native.can_reach_out(module, file):
        return
    if module.startswith("uvloop"):  # Servers fall back on asyncio's own loop.
        raise ImportError("uvloop connects unseen by Reticle's stage")
    try:
        control.ask({"kind": "running", "sort": "library", "name": module.partition(".")[0]})
    except control.RefusedError as error:
        raise ImportError(str(error)) from None


def _load_library(name: Any) -> None:
    if name and native.is_client_library(os.fsdecode(name)) and "psycopg" not in sys.modules:
        control.ask({"kind": "running", "sort": "library", "name": os.path.basename(os.fsdecode(name))})


def _dispatch(rules: dict[str, Callable[..., None]], event: str, args: tuple[Any, ...]) -> None:
    if rule := rules.get(event):
        rule(*args)


def audit_hook(*, is_fenced: bool) -> Callable[[str, tuple[Any, ...]], None]:
    rules: dict[str, Callable[..., None]] = {
        "open": _open,
        "os.remove": _entry,
        "os.rmdir": _entry,
        "os.mkdir": _make_folder,
        "os.rename": _move,
        "os.link": _link,
        "os.symlink": lambda _source, target, folder: _entry(target, folder),
        "os.truncate": lambda path, _length: require_writable(path),
        "os.chmod": lambda path, _mode, folder: require_writable(path, folder),
        "os.chown": lambda path, _user, _group, folder: require_writable(path, folder),
        "os.utime": lambda path, _times, _ns, folder: require_writable(path, folder),
        "os.setxattr": lambda path, *_details: require_writable(path),
        "os.removexattr": lambda path, _name: require_writable(path),
        "sqlite3.connect": lambda name: require_writable(sqlite_file(name)),
        "socket.connect": _connect,
    }
    if not is_fenced:
        rules |= {
            "subprocess.Popen": _run,
            "os.system": lambda line: _run(None, line, None, None),
            "os.exec": lambda program, words, env: _run(program, words, None, env) if os.path.exists(program) else None,
            "os.posix_spawn": lambda program, words, env: _run(program, words, None, env),
            "os.spawn": lambda _mode, program, words, env: _run(program, words, None, env),
            "import": _import,
            "ctypes.dlopen": _load_library,
        }
    return partial(_dispatch, rules)
