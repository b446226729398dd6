"""The definitions and edits of Django's and Jinja's templates, and of plain HTML."""

import re

from reticle.host.diff.languages.by_line import NUMBER, STRING, constants_in, line_edits
from reticle.host.diff.languages.model import Definition, Edit, terms_of_text, tokens_of
from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_change import Versions
from reticle.host.lines.text_code import decode

_TAG = re.compile(r"\{%.*?(?:%\}|$)|\{\{.*?(?:\}\}|$)", re.DOTALL)
_ADDRESS = re.compile(r"""["'`](/(?:[\w/.-]|\{\{.*?\}\}|\$\{.*?\})+|[\w/.-]+\.(?:[cm]?[jt]sx?|html))""")
_ONLY_ARRANGES = re.compile(r"\{%[-+]?\s*(end\w+|block|load|else|comment|(block)?trans\w*|include|with)\b")
_DECIDES = re.compile(r"\{%[-+]?\s*(el)?if\b")
_FILTER_OR_ATTRIBUTE = re.compile(r"(?<=[|.])\s*([a-zA-Z_]\w*)")


def _tags(text: str) -> str:
    return " ".join(_TAG.findall(text))


def _terms(code: str) -> set[str]:
    terms = set[str]()
    for tag in (each for each in _TAG.findall(code) if not _ONLY_ARRANGES.match(each)):
        bare = STRING.sub("", tag)
        terms.update(_FILTER_OR_ATTRIBUTE.findall(bare), NUMBER.findall(bare))
        terms.update(term for each in STRING.finditer(tag) for term in terms_of_text(each[2]))
        # The other side of a condition is on no page that was compared.
        terms.update(re.findall(r"\w+|[<>=!]=|[<>]", bare) if _DECIDES.match(tag) else ())
    return terms


def names_of_file(path: str) -> frozenset[str]:
    """Each end of its path, by any of which it may be found."""
    parts = path.split("/")
    return frozenset("/".join(parts[start:]) for start in range(len(parts)))


class Templates:
    def definitions(self, path: str, text: bytes) -> list[Definition]:
        source = decode(text)
        code = _tags(source)
        literals = [*(each[2] for each in STRING.finditer(code)), *_ADDRESS.findall(source)]
        mentions = frozenset(re.findall(r"\w+", code)).union(*map(tokens_of, literals))
        lines = frozenset(range(source.count("\n") + 2))
        # A page names its templates by their whole path within the templates' folder.
        within = re.split(r"templates/|jinja2/", path, maxsplit=1)
        names = frozenset(within[1:]) or names_of_file(path)
        inputs = {name: {name} for name in re.findall(r"request\.(?:GET|args)\.(?!get\b|urlencode)(\w+)", code)}
        return [
            Definition(
                path,
                path,
                "function",
                lines,
                names,
                mentions,
                quoted=mentions.difference(re.findall(r"\w+", STRING.sub("", code))),
                constants=constants_in(code),
                inputs=inputs,
                query=frozenset(inputs),
                is_page=True,
                is_registered=True,
            )
        ]

    def edits(self, versions: dict[str, Versions], _mentions: Mentions) -> list[Edit]:
        return [edit for path, each in versions.items() for edit in line_edits(path, each, "template", _tags, _terms)]
