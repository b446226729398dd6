"""The probe's one entry: text from a page or the host goes in, and text for them comes out."""

import json
from typing import Any, NamedTuple

from reticle_probe import commands
from reticle_probe.asking import Ask, Refusal, Steps
from reticle_probe.document import Document, RefCounter
from reticle_probe.events import shape
from reticle_probe.person import understood
from reticle_probe.plugins import Plugins
from reticle_probe.protocol import (
    WIRE_VERSION,
    Commands,
    Hello,
    Notice,
    Numbered,
    Order,
    PageHello,
    PageMessage,
    PersonInput,
    RawInput,
    Reply,
    Report,
    Said,
    TapFailure,
    Welcome,
)
from reticle_probe.secrecy import KeyRule

COMMANDS: Commands[Document] = commands
HOST = "host"
_MAX_DOCUMENTS = 100


class _Running(NamedTuple):
    command: int
    document: Document
    steps: Steps[Any]


def _gone() -> Refusal:
    return Refusal("document_gone", "The page went away during the call.", "Look at the page again.")


def _run(document: Document, order: Order) -> Steps[Any]:
    return (yield from getattr(COMMANDS, order["name"])(document, **order["args"]))


class Relay:
    def __init__(self) -> None:
        self.plugins = Plugins()
        self._key_patterns: dict[str, str] = {}
        self._refs = RefCounter()
        self._documents: dict[str, Document] = {}
        self._waiting: dict[int, _Running] = {}
        self._asked = 0
        self._lines: list[str] = []

    def receive(self, sender: str, text: str) -> str:
        """Returns lines of `<recipient> <json>`. A sender is the host or a page's port."""
        message = json.loads(text)
        KeyRule.adopt(message["keys"] if sender == HOST and "keys" in message else self._key_patterns)
        if sender == HOST:
            self._from_host(message)
        elif message["kind"] == "hello":
            self._greet(sender, message)
        elif document := self._documents.get(sender):
            self._from_page(document, message)
        lines, self._lines = self._lines, []
        return "\n".join(lines)

    def _send(self, recipient: str, message: object) -> None:
        text = json.dumps(message, separators=(",", ":"), ensure_ascii=False)
        # A cut through an emoji leaves half a surrogate pair, which no JSON parser has to accept.
        self._lines.append(f"{recipient} {text.encode(errors='replace').decode()}")

    def _tell_host(self, message: Hello | Report | Notice | Reply | PersonInput) -> None:
        self._send(HOST, message)

    def _from_host(self, message: Welcome | Order) -> None:
        if message["kind"] == "welcome":
            self._key_patterns = message["keys"]
            self._refs.last = max(self._refs.last, message["refFloor"])
            self._waiting.clear()
            for each in self._documents.values():
                each.action = each.last_outline = None
            return
        document = next((each for each in self._documents.values() if each.id == message["document"]), None)
        if document is None:
            self._tell_host(Reply(kind="reply", id=message["id"], error=_gone().payload))
        else:
            self._advance(_Running(message["id"], document, _run(document, message)))

    def _report(self, document: Document, said: Said) -> Numbered:
        try:
            report = shape(document, said)
        except Exception as error:
            failure = TapFailure(type="sdk.failed", tap="probe", site="probe", message=repr(error)[:300])
            origin = said.get("trail", {}).get("origin", document.id)
            return Numbered(seq=said.get("seq", 0), chain={"origin": origin, "traced": False}, events=[failure])
        report["events"] += self.plugins.react_to(report["events"])
        return report

    def _greet(self, port: str, page: PageHello) -> None:
        document = self._documents.get(port)
        if document is None or document.id != page["document"]:
            document = self._documents[port] = Document(page["document"], port, self._refs)
        if len(self._documents) > _MAX_DOCUMENTS:
            self._part(next(iter(self._documents.values())))
        # A dev server that has run since before an upgrade still serves the old script.
        wire = min(page.get("wire", 1), WIRE_VERSION)
        hello: Hello = {**page, "wire": wire, "brokenPlugins": self.plugins.broken, "handover": None}
        if note := page["handover"]:
            reports = [self._report(document, said) for said in note.get("said", ())]
            hello["handover"] = {"document": note["document"], "reports": reports}
        tab, in_extension, _ = port.partition("/")
        self._tell_host({**hello, "via": "extension", "tab": tab} if in_extension else hello)

    def _from_page(self, document: Document, message: PageMessage) -> None:
        match message["kind"]:
            case "event":
                self._tell_host({**self._report(document, message), "kind": "report", "document": document.id})
            case "person":
                self._pass_on(document, message)
            case "nudge":
                self._tell_host(Notice(kind="nudge", document=document.id))
            case "bye":
                self._part(document)
            case "reply" if (running := self._waiting.get(message["id"])) and running.document is document:
                del self._waiting[message["id"]]
                failure = message.get("error")
                refusal = Refusal("page_read_failed", failure, "Check the selector or arguments.") if failure else None
                self._advance(running, message.get("result"), refusal)

    def _pass_on(self, document: Document, raw: RawInput) -> None:
        try:
            self._tell_host(understood(document.id, raw))
        except Exception:  # The host says that an input came with no control.
            self._tell_host(understood(document.id, {**raw, "scene": None}))

    def _part(self, document: Document) -> None:
        del self._documents[document.port]
        self._tell_host(Notice(kind="bye", document=document.id))
        for number, running in list(self._waiting.items()):
            if running.document is document:
                del self._waiting[number]
                self._tell_host(Reply(kind="reply", id=running.command, error=_gone().payload))

    def _advance(self, running: _Running, answer: Any = None, failure: Refusal | None = None) -> None:
        try:
            request = running.steps.throw(failure) if failure else running.steps.send(answer)
        except StopIteration as end:
            self._tell_host(Reply(kind="reply", id=running.command, result=end.value, refs=self._refs.last))
        except Exception as error:  # A fault in one command must not take the probe down.
            fault = Refusal("probe_failed", f"The probe failed: {error!r}", "Reload the page. If it recurs, report it.")
            payload = (error if isinstance(error, Refusal) else fault).payload
            self._tell_host(Reply(kind="reply", id=running.command, error=payload, refs=self._refs.last))
        else:
            assert isinstance(request, Ask)
            self._asked += 1
            self._waiting[self._asked] = running
            self._send(running.document.port, {"id": self._asked, "op": request.op, "args": request.args})
