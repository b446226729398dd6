"""Makes each commit fail, for as long as an audit asks for that."""

import re
import threading

from reticle.host.stage.postgres.relay import wire

BEGIN_FAILING, END_FAILING = b"+", b"-"
"""The host's orders, each of which the relay repeats once it holds."""
failing = threading.Event()
_COMMIT = re.compile(rb"\s*(commit|end)[\s;]*\0", re.IGNORECASE)
# As after a commit that fails by itself, no transaction is left open.
_FAILS = b"rollback; do 'begin raise disk_full using message = ''Reticle made this commit fail''; end'\0"


def failed_commit(query: bytes) -> bytes | None:
    """The message to send in its place."""
    return wire.message(b"Q", _FAILS) if failing.is_set() and _COMMIT.fullmatch(query) else None
