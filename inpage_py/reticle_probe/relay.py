"""The probe's one entry: text from a page or the host goes in, and text for them comes out."""

import json
from typing import Any, NamedTuple

from reticle_probe.asking import Json, Refusal, Steps
from reticle_probe.commands import COMMANDS
from reticle_probe.document import Document, RefCounter
from reticle_probe.events import shape
from reticle_probe.plugins import Plugins
from reticle_probe.secrecy import KeyRule

WIRE_VERSION = 1
HOST = "host"
_MAX_DOCUMENTS = 100


class _Running(NamedTuple):
    command: int
    document: Document
    steps: Steps[Any]


def _gone() -> Refusal:
    return Refusal("document_gone", "The page went away during the call.", "Look at the page again.")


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

    def _send(self, recipient: str, **message: Any) -> None:
        text = json.dumps(message, separators=(",", ":"), ensure_ascii=False)
        # A cut through an emoji leaves half a surrogate pair, which no JSON parser has to accept.
        self._lines.append(f"{recipient} {text.encode(errors='replace').decode()}")

    def _from_host(self, message: Json) -> None:
        if message["kind"] == "welcome":
            self._key_patterns = message["keys"]
            self._refs.last = max(self._refs.last, message["refFloor"])
            self._waiting.clear()
            for each in self._documents.values():
                each.action = None
            return
        document = next((each for each in self._documents.values() if each.id == message["document"]), None)
        if document is None:
            self._send(HOST, kind="reply", id=message["id"], error=_gone().payload)
        else:
            self._advance(_Running(message["id"], document, COMMANDS[message["name"]](document, **message["args"])))

    def _greet(self, port: str, hello: Json) -> None:
        document = self._documents.get(port)
        if document is None or document.id != hello["document"]:
            document = self._documents[port] = Document(hello["document"], port, self._refs)
        if len(self._documents) > _MAX_DOCUMENTS:
            self._part(next(iter(self._documents.values())))
        if handover := hello["handover"]:
            handover["reports"] = [shape(document, event) for event in handover.pop("events")]
        tab, in_extension, _ = port.partition("/")
        known = {"via": "extension", "tab": tab} if in_extension else {}
        self._send(HOST, **hello | known | {"wire": WIRE_VERSION, "brokenPlugins": self.plugins.broken})

    def _from_page(self, document: Document, message: Json) -> None:
        match message["kind"]:
            case "event":
                report = shape(document, message["event"])
                report["events"] += self.plugins.react_to(report["events"])
                self._send(HOST, kind="report", document=document.id, **report)
            case "nudge":
                self._send(HOST, kind="nudge", document=document.id)
            case "bye":
                self._part(document)
            case "reply" if (running := self._waiting.get(message["id"])) and running.document is document:
                del self._waiting[message["id"]]
                failure = message.get("error")
                refusal = Refusal("page_read_failed", failure, "Check the selector or arguments.") if failure else None
                self._advance(running, message.get("result"), refusal)

    def _part(self, document: Document) -> None:
        del self._documents[document.port]
        self._send(HOST, kind="bye", document=document.id)
        for number, running in list(self._waiting.items()):
            if running.document is document:
                del self._waiting[number]
                self._send(HOST, kind="reply", id=running.command, error=_gone().payload)

    def _advance(self, running: _Running, answer: Any = None, failure: Refusal | None = None) -> None:
        try:
            request = running.steps.throw(failure) if failure else running.steps.send(answer)
        except StopIteration as end:
            self._send(HOST, kind="reply", id=running.command, result=end.value, refs=self._refs.last)
        except Exception as error:  # A fault in one command must not take the probe down.
            fault = Refusal("probe_failed", f"The probe failed: {error!r}", "Reload the page. If it recurs, report it.")
            payload = (error if isinstance(error, Refusal) else fault).payload
            self._send(HOST, kind="reply", id=running.command, error=payload, refs=self._refs.last)
        else:
            self._asked += 1
            self._waiting[self._asked] = running
            self._send(running.document.port, id=self._asked, op=request.op, args=request.args)
