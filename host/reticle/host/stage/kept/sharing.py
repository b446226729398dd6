"""Writes the kept data without its secrets, for CI and for other people's clones."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import Json, ToolError, compact
from reticle.host.redaction import Redactor
from reticle.host.settings import Redact
from reticle.host.stage.files import kinds
from reticle.host.stage.files.tree import place
from reticle.host.stage.kept import sqlite_dumps
from reticle.host.stage.kept.dumps import SUFFIX, Cell, Part, read_dump, write_dump
from reticle.host.stage.kept.passwords import Passwords
from reticle.host.stage.kept.scrubbing import Scrubber
from reticle.host.stage.kept.store import DataStore, KeptData

Logins = Mapping[str, list[str]]
"""By each text that a flow types, the secret variables that it types after that. The empty text has those
that a flow begins with, as where a login has only a password."""
_SECRET_FILE = re.compile(r"\.(pem|key|p12|pfx|jks|kdbx|bak|dump|sql|rdb)$|(^|/)id_\w+$|session|credential", re.I)
_READ_BYTES = 5_000_000


def _parts(file: Path) -> Iterator[Part]:
    try:
        yield from read_dump(file) if file.suffix == SUFFIX else sqlite_dumps.dump_of(file)
    except sqlite3.Error as error:
        problem = f"{file.name} could not be written as text: {error}."
        raise ToolError("data_invalid", problem, "Set `app.seed` to a command that fills an empty database.") from error


def _as_text(name: str) -> str:
    return Path(name).stem + SUFFIX


def _holds_secret(name: str, file: Path, redactor: Redactor) -> bool:
    if _SECRET_FILE.search(name) or redactor.is_sensitive(file.stem) or kinds.is_sqlite(str(file)):
        return True
    with file.open("rb") as reading:
        data = reading.read(_READ_BYTES)
    return b"\0" not in data and redactor.text(text := data.decode(errors="replace")) != text


def _placeholder(passwords: Passwords, logins: Logins, stored: str, row: list[Cell]) -> str:
    typed = (logins.get(each.lower(), ()) for each in row if each and isinstance(each, str))
    variables = [name for names in typed for name in names] or logins.get("", [])
    return passwords.placeholder(stored, list(dict.fromkeys(variables)))


def share(project: Project, kept: KeptData, redact: Redact, env: Mapping[str, str], logins: Logins) -> Json:
    """Returns what was taken out, and what the user should look at."""
    store, redactor, passwords = DataStore(project), Redactor(redact.keys, redact.allow), Passwords(project, env)
    scrubber, index = Scrubber(redactor, partial(_placeholder, passwords, logins)), kept.index.model_copy(deep=True)
    with store.writing(store.shared, index) as shared:
        for name in kept.index.database_files:
            scrubber.learn(_parts(kept.folder / name))
        for name in kept.index.database_files:
            write_dump(shared.folder / _as_text(name), scrubber.scrubbed(_parts(kept.folder / name)))
        index.sqlite = {path: name and _as_text(name) for path, name in index.sqlite.items()}
        entries = kept.files()
        left_out = sorted(name for name in entries if _holds_secret(name, kept.files_folder / name, redactor))
        for name in entries.keys() - left_out:
            place(str(shared.folder), f"files/{name}", entries[name], str(kept.files_folder / name))
        passwords.keep_removed()
    return compact(
        replaced=dict(sorted(scrubber.replaced.items())),
        leftOut=left_out,
        variables=sorted(passwords.variables),
        mailAddresses=len(scrubber.addresses),
    )
