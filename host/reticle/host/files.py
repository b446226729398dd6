"""Writes that a crash cannot leave half done."""

import os
import secrets
from pathlib import Path

from reticle.host.errors import ToolError


def write_atomically(path: Path, data: str | bytes, *, private: bool = False) -> None:
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if scratch.exists():
            scratch.unlink()
        raise ToolError(
            "write_failed", f"Could not write {path}: {error.strerror}.", "Fix that and try again; nothing was lost."
        ) from error
