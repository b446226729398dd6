"""Finds the place for our script, on bytes: after the doctype, and before anything that runs."""

import re
from typing import NamedTuple

MAX_HELD_BYTES = 65536
_ATTRIBUTES = rb"""(?:[^>"']|(?<==)"[^"]*"|(?<==)'[^']*'|(?<!=)["'])*>"""
_FILLER = re.compile(rb"\xef\xbb\xbf|\s+|<!--(?:-?>|.*?--!?>)|<\?[^>]*>", re.DOTALL)
_OPENING = re.compile(rb"<!doctype[^>]*>|<(?:html|head|meta(?=\s+charset))(?=[\s/>])" + _ATTRIBUTES, re.IGNORECASE)
_BEGUN = re.compile(rb"<!--|<\?|<!doctype|<(?:html|head|meta\s+charset)(?![\w-])", re.IGNORECASE)
_LOOK_AHEAD = len(b"<meta charset=")
_OF_A_DOCUMENT = re.compile(rb"<(?:body|title|meta)[\s/>]", re.IGNORECASE)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]|\A(?:%PDF-|GIF8|\xff[\xd8\xfe]|\xfe\xff)")
CHARSET_BYTES = 1024
"""A browser need look no further for a page's encoding."""
_COMMENT_OR_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<meta\s[^>]*?\bcharset\s*=\s*["']?\s*([\w:.-]+)[^>]*>""", re.IGNORECASE | re.DOTALL
)
_PAST_HEAD = re.compile(rb"</head|<body", re.IGNORECASE)


class Charset(NamedTuple):
    name: str
    end: int


class Place(NamedTuple):
    offset: int
    is_document: bool
    """Whether it begins as a whole page does, unlike a fragment."""


def is_binary(start: bytes) -> bool:
    """UTF-16 counts too: ASCII cannot be put into it."""
    return bool(_BINARY.search(start[:512]))


def find_place(start: bytes, is_all: bool) -> Place | None:
    """None until more has come. Only what may precede a script is passed, so none can hide our place."""
    at, opened = 0, None
    while found := _FILLER.match(start, at) or _OPENING.match(start, at):
        at = found.end()
        opened = at if found.re is _OPENING else opened
    if not is_all and (len(start) - at < _LOOK_AHEAD or _BEGUN.match(start, at)):
        return None
    return Place(at, bool(_OF_A_DOCUMENT.match(start, at))) if opened is None else Place(opened, True)


def declared_charset(start: bytes) -> Charset | None:
    for found in _COMMENT_OR_CHARSET.finditer(start):
        if found[1] and found.start() < CHARSET_BYTES:
            name = found[1].decode()
            # A page whose own ASCII says UTF-16 is read as UTF-8.
            return Charset("utf-8" if name.lower().startswith("utf-16") else name, found.end())
    return None


def may_yet_declare_charset(start: bytes) -> bool:
    return len(start) < CHARSET_BYTES and not declared_charset(start) and not _PAST_HEAD.search(start)
