"""Watches Django's templates render."""

from collections.abc import Callable
from typing import Any

from django.template.base import DebugLexer, Lexer, Node, Template, TextNode, VariableDoesNotExist, VariableNode

from reticle.inject._agent import branches, lines
from reticle.inject._agent.lapses import note_lapse
from reticle.inject._agent.patching import Guard, after, before, wrap
from reticle.inject._agent.places import asker
from reticle.inject._agent.record import current
from reticle.inject._agent.stamping import RENDERS, Piece, Renders, has_tag, piece_of
from reticle.inject._agent.undefined import CONTEXT, Miss, is_mistake

_FRAMES_TO_NODE = 3
"""From the look-up that fails, through the variable and its filters."""
_DEFAULTS = ("default", "default_if_none", "yesno")


class _WatchedText(TextNode):
    piece: Piece

    def render_annotated(self, context: Any) -> str:
        if renders := RENDERS.get():
            renders.wrote(self.piece)
        return str(super().render_annotated(context))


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
    if lines.is_projects(str(template.origin.name)):
        lines.note(template.origin.name, [0])
    renders = RENDERS.get()
    if renders is None:
        return render(template, context)
    _prepare(template, renders)
    return renders.watch(render, template, context)


@Guard("templates")
def _place_of(node: Any) -> tuple[str, list[int]] | None:
    origin, token = getattr(node, "origin", None), getattr(node, "token", None)
    if not (origin and token and origin.template_name and lines.is_projects(str(origin.name))):
        return None
    own = lines.text_lines(token.lineno, node.s) if isinstance(node, TextNode) else [token.lineno]
    return origin.name, branches.with_marks(origin.name, own, token.lineno, getattr(token, "_reticle_stretch", 0))


@Guard("templates")
def _note_stretches(tokens: list[Any], _lexer: object) -> None:
    stretches = branches.TemplateBranches()
    for token in tokens:
        words = token.contents.split(None, 1) if token.token_type.name == "BLOCK" else ()
        token._reticle_stretch = stretches.place(token.lineno, *words[:1])


def _noting_lines(render: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """It runs for each node of each template, so it does without `wrap`."""

    def render_annotated(node: Any, context: Any) -> Any:
        if "_reticle_place" not in node.__dict__:
            node._reticle_place = _place_of(node)
        if node._reticle_place:
            lines.note(*node._reticle_place)
        return render(node, context)

    return render_annotated


@Guard("templates")
def _note_undefined(_error: object, _message: str, params: Any = None) -> None:
    """Only where it is written out with no default: `{% if name %}` is how a template asks."""
    record, frame = current(), asker()
    for _ in range(_FRAMES_TO_NODE):
        frame = frame and frame.f_back
    if record and frame and params and frame.f_code is VariableNode.render.__code__:
        node = frame.f_locals["self"]
        has_default = any(each.__name__ in _DEFAULTS for each, _ in node.filter_expression.filters)
        name = str(node.filter_expression.var)
        if not has_default and not name.startswith("block.") and (file := record.file_of(str(node.origin.name))):
            (part, owner), context = params, frame.f_locals["context"]
            miss = Miss(part, CONTEXT if owner is context else owner, node.origin.name, node.token.lineno)
            if is_mistake(miss, (each for layer in context.dicts if isinstance(layer, dict) for each in layer)):
                note_lapse(record, "undefined variable", name, f"{file}:{miss.line}")


def install(_module: object) -> None:
    # Django's own test runner watches this method too. Unlike `render`, it also runs for a parent template.
    wrap(Template, "_render", _render)
    before(VariableDoesNotExist, "__init__", _note_undefined)
    for lexer in (Lexer, DebugLexer) if lines.is_on else ():
        after(lexer, "tokenize", _note_stretches)
    for kind in (Node, TextNode) if lines.is_on else ():
        kind.render_annotated = _noting_lines(kind.render_annotated)  # type: ignore[method-assign, assignment]
