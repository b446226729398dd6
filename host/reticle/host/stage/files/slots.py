"""Where stages keep their folders: in the user's cache, so that no watcher or test runner of the project sees them."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from reticle.host.stage.files.tree import remove

UNUSED_DAYS = 14
_OWNER = "project"
_DISCARDED = ".discarded"


def cache_of(project_root: Path, environ: Mapping[str, str]) -> Path:
    """Only the user can read it, since it holds copies of their data."""
    base = environ.get("XDG_CACHE_HOME") or environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    folder = Path(base).resolve() / "reticle" / sha256(os.fsencode(project_root)).hexdigest()[:10]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _OWNER).write_bytes(os.fsencode(project_root))
    return folder


def remove_unused(cache: Path) -> None:
    """Those of other projects that are gone, or have had no stage for a while."""
    for owner in list(cache.parent.glob(f"*/{_OWNER}")):
        with suppress(OSError):
            age = time.time() - owner.stat().st_mtime
            state = Path(os.fsdecode(owner.read_bytes()), ".reticle")
            is_idle = age > UNUSED_DAYS * 86400 and not (state / "host.json").exists()
            if is_idle or (age > 60 and not state.exists()):
                # A stage that starts meanwhile must find all of its copy, or none.
                owner.parent.rename(cache.parent / f"{uuid4().hex}{_DISCARDED}")
    for folder in cache.parent.glob(f"*{_DISCARDED}"):
        with suppress(OSError):
            remove(str(folder))
