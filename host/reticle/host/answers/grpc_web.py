"""gRPC-web, whose status is in the headers or in a last frame: https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-WEB.md"""

import base64
import re
from urllib.parse import unquote

from reticle.host.answers.base import FINE, Answer, Word

_TRAILER = re.compile(r"(grpc-status|grpc-message): ?([^\r\n]*)\r\n", re.IGNORECASE)
_PADDED_PIECE = re.compile(r"(?:[\w+/]{4})*[\w+/]{2}(?:==|[\w+/]=|[\w+/]{2})", re.ASCII)


def _frames(answer: Answer) -> str:
    if not answer.is_of_type("grpc-web-text"):
        return answer.text
    return "".join(base64.b64decode(piece).decode("latin-1") for piece in _PADDED_PIECE.findall(answer.text))


def read(answer: Answer) -> Word | None:
    if not answer.is_of_type("grpc-web"):
        return None
    fields = answer.request.headers | {name.lower(): value for name, value in _TRAILER.findall(_frames(answer))}
    if "grpc-status" not in fields:
        return Word("suspect", "no grpc-status was seen") if answer.is_over else Word("pending")
    if fields["grpc-status"].strip() == "0":
        return FINE
    return Word("failed", f"grpc-status {fields['grpc-status']}: {unquote(fields.get('grpc-message', ''))}")
