"""JSON on standard output."""

import codecs
import json
import sys

from reticle.host.errors import Json


def print_json(value: Json, indent: int | None = 2) -> None:
    """In any other encoding than UTF-8, such as a pipe's on Windows, only escapes are valid JSON."""
    print(json.dumps(value, indent=indent, ensure_ascii=codecs.lookup(sys.stdout.encoding).name != "utf-8"))
