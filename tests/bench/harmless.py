"""Edits that change nothing."""

import ast
import re


def _rewritten(change):
    def rewrite(source):
        for node in list(ast.walk(tree := ast.parse(source))):
            change(node)
        return ast.unparse(ast.fix_missing_locations(tree))

    return rewrite


def _rename_locals(node):
    if isinstance(node, ast.FunctionDef):
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        given = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        own = {each.id for each in names if isinstance(each.ctx, ast.Store)} - given
        for each in names:
            each.id += "_renamed" * (each.id in own)


def _turn_branches(node):
    if isinstance(node, ast.If) and node.orelse:
        node.test, node.body, node.orelse = ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body


def _reword_sql(source):
    source = re.sub(r"\b(SELECT|FROM|WHERE|INSERT INTO|VALUES|UPDATE|ORDER BY)\b", lambda word: word[0].lower(), source)
    return source.replace(" JOIN ", " inner join ").replace(".objects.filter(", ".objects.exclude(pk=-1).filter(")


def _wrap_content(source):
    wrapped = r'\1<main class="wide"><section><div class="card">\3</div></section></main>\4'
    return re.sub(r"(\{% block (content|main) %\})(.*?)(\{% endblock)", wrapped, source, flags=re.DOTALL)


HARMLESS = {
    "lines moved": (".py", lambda source: f"# A comment.\n\n\n{source}"),
    "code formatted anew": (".py", lambda source: ast.unparse(ast.parse(source))),
    "variables renamed": (".py", _rewritten(_rename_locals)),
    "branches turned around": (".py", _rewritten(_turn_branches)),
    "SQL reworded": (".py", _reword_sql),
    "new wrappers": (".html", _wrap_content),
    "new classes and inline tags": (
        ".html",
        lambda source: re.sub(
            r"<(p|li|td|h[1-4])>([^<{]*(?:\{\{[^}]*\}\}[^<{]*)*)</", r'<\1 class="new"><span>\2</span></', source
        ),
    ),
    "paragraphs as divs": (".html", lambda source: re.sub(r"<(/?)p\b", r"<\1div", source)),
}
