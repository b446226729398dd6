"""The commands call and affected."""

import asyncio
import json
import sys
from argparse import Namespace
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.output import print_json
from reticle.host.client import SHELL_CLIENT, HostClient
from reticle.host.errors import Json, ToolError


def parse_object(text: str | bytes, what: str, code: str = "usage") -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ToolError(
            code, f"{what} is not valid JSON: {error}.", "Put names and strings in double quotes."
        ) from None
    if not isinstance(value, dict):
        raise ToolError(code, f"{what} is not a JSON object.", "Write it as {...}.")
    return value


def call(project: Project, options: Namespace) -> int:
    args = parse_object(sys.stdin.buffer.read() if options.args == "-" else options.args, "The argument")
    client = HostClient(project, SHELL_CLIENT)
    answer = client.call(options.tool, args)
    client.close()
    print_json({key: value for key, value in answer.result.items() if not key.startswith("_")}, indent=None)
    return 0 if answer.is_good else 1


def affected(project: Project, options: Namespace) -> int:
    from reticle.host.flows.affected import affected_by

    files = [str(Path(file).resolve()) for file in options.files]
    print_json(asyncio.run(affected_by(project, files, options.since)).to_json())
    return 0
