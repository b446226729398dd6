"""The faults that are put into a line."""

import ast

import pytest

from reticle.host.lines.mutants import chosen, mutants_in


@pytest.mark.parametrize(
    ("file", "code", "changes"),
    [
        ("a.py", "order.save()", ["`order.save()` is left out"]),
        ("a.py", "if total >= 100: pass", ["`total >= 100` becomes `not total >= 100`", "`total >= 100` becomes `(total > 100)`", "`100` becomes `101`"]),
        ("a.py", "rows = Note.objects.filter(owner=user)", ["`Note.objects.filter(owner=user)` becomes `Note.objects.filter()`"]),
        ("a.py", "a = 'é' + b['key']", []),
        ("a.py", "a = ('é', 'Thank you')", ["`'Thank you'` becomes `'Thank youX'`"]),
        ("a.py", "logger.info('it went well')", []),
        ("templates/a.html", "{% if paid %}{{ total }}{% endif %}", ["`{% if` becomes `{% if not`", "`{{ total }}` is left out"]),
        ("a.ts", "  cart.save(total);", ["`cart.save(total);` is left out"]),
        ("a.js", "const ok = size >= 5;", ["`>=` becomes `>`"]),
    ],
)  # fmt: skip
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_line_gets_the_faults_that_would_not_merely_crash(file, code, changes, mark, ending):
    found = chosen(mutants_in(file, f"{mark}x = 'ü'{ending}{code}{ending}y = 2{ending}".encode(), {2}), 3)
    assert [each.change for each in found] == changes
    for each in found:
        assert each.line == 2 and each.text.endswith(f"{ending}y = 2{ending}".encode())
        assert not file.endswith(".py") or ast.parse(each.text)


def test_each_line_gets_one_before_any_gets_two():
    assert [each.line for each in chosen(mutants_in("a.py", b"a(1, 2, 3)\nb(1)", {1, 2}), 2)] == [1, 2, 1, 2]
