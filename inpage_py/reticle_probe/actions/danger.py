"""The guard on destructive controls."""

import re
from urllib.parse import unquote, urlsplit

from reticle_probe.actions.fields import submitter_of
from reticle_probe.actions.keyboard import key_of, takes_text
from reticle_probe.actions.target import Act
from reticle_probe.asking import Refusal, Steps
from reticle_probe.dom import Node
from reticle_probe.locate import fetch
from reticle_probe.names import name_of
from reticle_probe.roles import INTERACTIVE, role_of
from reticle_probe.text import shorten, text_of

_GUARDED = ("click", "dblclick", "check", "uncheck", "submit", "drag")
_PASSWORD_RESET = re.compile(r"\breset\b(?=.*\bpassword\b)|(?<=password)\W+reset\b")
# A long text is a description that may mention anything, not a control's label.
_MAX_LABEL = 200


def _path(url: str) -> str:
    address = urlsplit(url.replace("[", "").replace("]", ""))
    return unquote(f"{address.path} {address.query} {address.fragment}")


def dangerous_word(node: Node, words: list[str], submits: bool) -> str | None:
    if role_of(node) == "option" or (node.keyword("type") == "reset" and node.form) or takes_text(node):
        return None
    texts = [name_of(node), text_of(node), node.attr("value"), node.attr("title"), node.attr("aria-label")]
    texts = [text for text in texts if len(text) <= _MAX_LABEL and node.tag != "form"] + [_path(node.attr("href"))]
    if submits and node.form:
        texts.append(_path(node.attr("formaction") or node.form.attr("action")))
    said = re.sub(r"[\s_-]+", " ", " | ".join(texts).lower())
    said = _PASSWORD_RESET.sub("", said)
    return next((word for word in words if re.search(rf"\b{re.escape(word.lower())}\b", said)), None)


def _control(node: Node) -> Steps[Node]:
    """The control that a press on this element works."""
    control = next((each for each in node.lineage() if role_of(each) in INTERACTIVE), node)
    return node if control is node else next(iter((yield from fetch([control.id]))), node)


def guard(act: Act, words: list[str]) -> Steps[None]:
    key = key_of(act).name if act.action == "press" else ""
    if act.args.get("confirmDangerous") or not (act.action in _GUARDED or act.opens_chooser or key in ("Enter", " ")):
        return
    control = yield from _control(act.node)
    submitter = yield from submitter_of(control)
    submits = act.action == "submit" or (key == "Enter" and control.tag == "input")
    if submits:
        control = submitter or control.form or control
    for node in filter(None, [control, act.destination]):
        if word := dangerous_word(node, words, submits or node is submitter):
            raise Refusal(
                "destructive_control",
                f'{role_of(node)} "{shorten(name_of(node) or text_of(node))}" '
                f'looks destructive ("{word}"). Nothing was sent.',
                "If this is meant, repeat the call with args.confirmDangerous: true.",
            )
