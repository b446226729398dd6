"""Watches Django's templates render."""

from collections.abc import Callable
from typing import Any

from django.template.base import Template, TextNode

from reticle.inject._evidence.patching import Guard, wrap
from reticle.inject._evidence.stamping import RENDERS, Piece, Renders, has_tag, piece_of


class _WatchedText(TextNode):
    piece: Piece

    def render_annotated(self, context: Any) -> str:
        if renders := RENDERS.get():
            renders.wrote(self.piece)
        return self.s


@Guard("templates")
def _prepare(template: Any, renders: Renders) -> None:
    file = template.origin.template_name and renders.used(template.origin.name, template.origin.template_name)
    if not file or hasattr(template, "_reticle_watched"):
        return
    template._reticle_watched = True
    for node in template.nodelist.get_nodes_by_type(TextNode):
        if type(node) is TextNode and node.token and has_tag(node.s):
            vars(node)["piece"] = piece_of(file, node.token.lineno or 1, node.s)
            node.__class__ = _WatchedText


def _render(render: Callable[..., Any], template: Template, context: Any) -> Any:
    renders = RENDERS.get()
    if renders is None:
        return render(template, context)
    _prepare(template, renders)
    return renders.watch(render, template, context)


def install(_module: object) -> None:
    # Django's own test runner watches this method too. Unlike `render`, it also runs for a parent template.
    wrap(Template, "_render", _render)
