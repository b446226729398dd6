"""The files that flows upload."""

import re
from hashlib import sha256
from pathlib import PureWindowsPath

from reticle._project import Project
from reticle.host.files import write_atomically
from reticle.host.session.action_args import UPLOADS


def keep_upload(project: Project, name: str, data: bytes) -> str:
    """Returns its path. The name may be a page's."""
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". ")[-100:] or "file"
    path = f"{UPLOADS}/{sha256(data).hexdigest()[:8]}/{safe}"
    project.prepare_for_uploads()
    write_atomically(project.root / path, data)
    return path
