"""What passes between a client and its copy, once it has logged in."""

import re

from reticle.host.stage.postgres.relay import wire
from reticle.host.stage.postgres.relay.clock import may_read_clock, on_stage_clock
from reticle.host.stage.postgres.relay.commits import failed_commit
from reticle.host.stage.postgres.relay.names import real_name
from reticle.host.stage.postgres.relay.questions import Host, Opened
from reticle.host.stage.postgres.relay.refusals import ADVICE, MARK, raising
from reticle.host.stage.postgres.relay.statements import Rewriter, is_ordinary
from reticle.host.stage.postgres.relay.tokens import quoted_text, tokens_of

_QUERY, _PARSE, _TERMINATE, _FUNCTION_CALL = _READ = b"QPXF"
_TEXT_TYPE = (25).to_bytes(4)
# The functions of libpq's large object interface, by their OIDs, which are fixed.
_LARGE_OBJECT_CALLS = {715, *range(952, 959), 964, 1004, 3170, 3171, 3172}
_REPORT = re.compile(rb"([EN])(\0\0..)S[^\0]+\0V(?:ERROR|FATAL|NOTICE|INFO)\0C", re.DOTALL)
_ESCAPES_SETTING = b"standard_conforming_strings\0"
_NO_SUCH_TABLE = "42P01"
_LEFT_OUT = (
    "It is a foreign table, or rests on one or on an extension that the copy cannot have. "
    "Give the app a table of its own in its place, with `app.seed`."
)


class Session:
    def __init__(self, host: Host, opened: Opened) -> None:
        self.has_said_goodbye = False
        self._host, self._prefix, self._names = host, opened["prefix"], opened["names"]
        self._left_out = set(opened["left_out"])
        self._rewriter = Rewriter(self._prefix, opened["columns"])
        self._holds_clock = opened["holds_clock"]
        self._unfinished = bytearray()
        self._reported: set[str] = set()

    def _stopped(self, what: str, advice: str = ADVICE) -> None:
        """The host knows before the app does."""
        self._host.ask("stopped", what=what, advice=advice)

    def _rewritten(self, sql: bytes) -> bytes:
        rewriter = self._rewriter
        text = rewriter.rewrite(wire.decode(sql))
        self._reported = set(rewriter.refused)
        for what in rewriter.refused:
            self._stopped(what)
        if rewriter.claimed:
            self._names |= {real_name(self._prefix, name): name for name in rewriter.claimed}
            try:
                self._host.ask("claim", names=rewriter.claimed)
            except wire.RejectedError as error:
                text = "do " + quoted_text(f"begin raise using message = {quoted_text(str(error))}; end")
        return wire.encode(on_stage_clock(text, rewriter.has_escapes) if self._holds_clock else text)

    def _passes(self, sql: bytes) -> bool:
        return is_ordinary(sql) and not (self._holds_clock and may_read_clock(sql))

    def _parse(self, body: bytes) -> bytes:
        name, sql, types = body.split(b"\0", 2)
        text = self._rewritten(sql)
        if self._rewriter.refused:
            # The values still come, and each needs a type though nothing uses it.
            given = [types[at : at + 4] for at in range(2, len(types), 4)]
            used = (int(each.value[1:]) for each in tokens_of(wire.decode(sql)) if each.kind == "parameter")
            given += [_TEXT_TYPE] * (max(used, default=0) - len(given))
            types = len(given).to_bytes(2) + b"".join(each if any(each) else _TEXT_TYPE for each in given)
        return wire.message(b"P", b"\0".join([name, text, types]))

    def _instead_of(self, kind: int, body: bytes) -> bytes | None:
        if kind == _QUERY:
            return failed_commit(body) if self._passes(body) else wire.message(b"Q", self._rewritten(body[:-1]) + b"\0")
        if kind == _PARSE:
            return None if self._passes(body.split(b"\0", 2)[1]) else self._parse(body)
        self.has_said_goodbye = kind == _TERMINATE
        if self.has_said_goodbye or int.from_bytes(body[:4]) in _LARGE_OBJECT_CALLS:
            return None
        return wire.message(b"Q", wire.encode(f"do {quoted_text(raising('a fast-path function call'))}\0"))

    def from_client(self, data: bytes) -> bytes:
        """Only whole messages are passed on."""
        if self._unfinished:
            self._unfinished += data
            if len(self._unfinished) <= max(4, int.from_bytes(self._unfinished[1:5])):
                return b""
            data, self._unfinished = bytes(self._unfinished), bytearray()
        parts, passed, at, size = list[bytes](), 0, 0, len(data)
        while at + 5 <= size and (end := at + 1 + int.from_bytes(data[at + 1 : at + 5])) <= size:
            if end < at + 5:
                raise ConnectionError("the client sent a message of an impossible length")
            kind = data[at]
            if kind in _READ and (other := self._instead_of(kind, data[at + 5 : end])):
                parts += [data[passed:at], other]
                passed = end
            at = end
        if at < size:
            self._unfinished += data[at:]
        return b"".join([*parts, data[passed:at]]) if parts else data[:at]

    def _report(self, kind: bytes, body: bytes) -> bytes:
        fields = wire.fields_of(body)
        said = fields.get("M", "")
        if fields["V"] == "INFO" and said.startswith(MARK):
            if (what := said.removeprefix(MARK).removesuffix(".")) in self._reported:
                self._reported.remove(what)
            else:
                self._stopped(what)
            return b""
        if fields["V"] == "FATAL":
            self._host.ask("lost")
        if fields["C"] == _NO_SUCH_TABLE:
            for name in self._left_out.intersection(re.findall(r'([^".]+)"', said)):
                self._stopped(f"a use of {name}", _LEFT_OUT)
        if self._prefix not in said + fields.get("D", ""):
            return wire.message(kind, body)
        for real, name in self._names.items():
            fields = {key: value.replace(real, name) for key, value in fields.items()}
        return wire.error_message(fields, kind)

    def from_server(self, data: bytes) -> bytes:
        """Errors and notices are searched for, since to walk through all messages would cost something for each row."""
        if (setting := data.rfind(_ESCAPES_SETTING)) >= 0:
            self._rewriter.has_escapes = data.startswith(b"off\0", setting + len(_ESCAPES_SETTING))
        if not (b"VERROR\0" in data or b"VNOTICE\0" in data or b"VINFO\0" in data or b"VFATAL\0" in data):
            return data
        parts, passed = list[bytes](), 0
        for found in _REPORT.finditer(data):
            start, end = found.start(), found.start() + 1 + int.from_bytes(found[2])
            if start >= passed and data[end - 2 : end] == b"\0\0":
                parts += [data[passed:start], self._report(found[1], data[start + 5 : end])]
                passed = end
        return b"".join([*parts, data[passed:]])
