"""Watches Jinja's templates render, through an extension that adds nothing to their output."""

from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import Environment, Template, Undefined, pass_context
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Context
from jinja2.utils import missing

from reticle.inject._agent import branches, lines
from reticle.inject._agent.lapses import note_lapse
from reticle.inject._agent.patching import Guard, before, wrap
from reticle.inject._agent.places import asker, project_file
from reticle.inject._agent.record import current
from reticle.inject._agent.stamping import RENDERS, has_tag, piece_of
from reticle.inject._agent.undefined import CONTEXT, Miss, is_mistake

# A statement cannot stand before the others, or would then lie in the branch before them.
_RUN = ("if", "for", "include", "set", "with", "call", "filter", "do", "trans", "autoescape")


@pass_context  # Else Jinja would call it once, while compiling, since its arguments are constant.
def _wrote(_context: object, filename: str, first_line: int, text: str) -> bool:
    renders = RENDERS.get()
    if renders and (file := project_file(renders.root, filename)):
        renders.wrote(piece_of(file, first_line, text))
    return False


@pass_context
def _ran(_context: object, filename: str, _first_line: int, numbers: str) -> bool:
    lines.note(filename, map(int, numbers.split()))
    return False


def _mark(filename: str, data: Token, name: str = "reticle_wrote") -> list[Token]:
    """`{% if filename|reticle_wrote(line, text) %}{% endif %}`

    A filter, because a template that is already rendering has taken its copy of the globals.
    """
    call = [("integer", data.lineno), ("comma", ","), ("string", data.value)]
    opening = [
        ("block_begin", ""),
        ("name", "if"),
        ("string", filename),
        ("pipe", "|"),
        ("name", name),
        ("lparen", "("),
    ]
    closing = [("rparen", ")"), ("block_end", ""), ("block_begin", ""), ("name", "endif"), ("block_end", "")]
    tokens: list[tuple[str, Any]] = [*opening, *call, *closing]
    return [Token(data.lineno, kind, value) for kind, value in tokens]


class _Watching(Extension):
    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        in_translation, previous = False, ""
        counted = stream.filename if stream.filename and lines.is_projects(stream.filename) else None
        stretches = branches.TemplateBranches()
        for token in stream:
            nth = stretches.place(token.lineno, stream.current.value if token.type == "block_begin" else "")
            is_statement = token.type == "block_begin" and stream.current.value in _RUN
            is_output = token.type == "variable_begin" or (token.type == "data" and token.value.strip())
            if counted and (is_statement or is_output) and not in_translation:
                own = branches.with_marks(counted, lines.text_lines(token.lineno, token.value), token.lineno, nth)
                yield from _mark(counted, token._replace(value=" ".join(map(str, own))), "reticle_ran")
            if previous == "block_begin" and token.value in ("trans", "endtrans"):
                in_translation = token.value == "trans"  # It allows no statement inside.
            if token.type == "data" and stream.filename and not in_translation and has_tag(token.value):
                yield from _mark(stream.filename, token)
            previous = token.type
            yield token


@Guard("templates")
def _prepare(environment: Environment) -> None:
    # Compiled code that is kept on disk would outlive the middleware.
    if _Watching.identifier not in environment.extensions and environment.bytecode_cache is None:
        environment.filters |= {"reticle_wrote": _wrote, "reticle_ran": _ran}
        environment.add_extension(_Watching)
        if environment.cache is not None:
            environment.cache.clear()


def _load(load: Callable[..., Template], environment: Environment, *args: Any, **kwargs: Any) -> Template:
    if (renders := RENDERS.get()) or lines.is_on:
        _prepare(environment)
    template = load(environment, *args, **kwargs)
    if template.filename and lines.is_projects(template.filename):
        lines.note(template.filename, [0])
    if renders and template.filename and template.name:
        Guard("templates")(renders.used)(template.filename, template.name)
    return template


def _render(render: Callable[..., str], /, *args: Any, **kwargs: Any) -> Any:
    renders = RENDERS.get()
    return renders.watch(render, *args, **kwargs) if renders else render(*args, **kwargs)


@Guard("templates")
def _note_undefined(undefined: Undefined) -> None:
    """It is being written out. `if`, `default` and `is defined` do not make it a string."""
    record, frame = current(), asker("markupsafe", "jinja2.filters", "jinja2.runtime")
    template = frame and frame.f_globals.get("__jinja_template__")
    # `{{ "a" if b }}` gives one that has no name.
    if record and frame and template and undefined._undefined_name and (file := record.file_of(template.filename)):
        owner = CONTEXT if undefined._undefined_obj is missing else undefined._undefined_obj
        line = template.get_corresponding_lineno(frame.f_lineno)
        miss = Miss(str(undefined._undefined_name), owner, template.filename, line)
        context = frame.f_locals.get("context")
        if is_mistake(miss, context.get_all() if isinstance(context, Context) else ()):
            note_lapse(record, "undefined variable", miss.name, f"{file}:{line}")


def install(_jinja: object) -> None:
    wrap(Environment, "get_template", _load)
    wrap(Environment, "select_template", _load)
    wrap(Template, "render", _render)
    before(Undefined, "__str__", _note_undefined)
