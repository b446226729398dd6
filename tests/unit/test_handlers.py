"""Which handler takes an exception is read from the source."""

import ast
import json
import sqlite3

import pytest

from reticle.inject._agent.handlers import Source

NAMES = {"json": json, "sqlite3": sqlite3, "EXPECTED": (KeyError, OSError), "Failure": KeyError}


def catch(code, error):
    """It is raised on the line that holds HERE, in a function that begins on the first."""
    lines = ["def view():", *(f" {each}" for each in code.split("\n"))]
    here = next(at for at, each in enumerate(lines, 1) if "HERE" in each)
    found = Source(ast.parse("\n".join(lines))).catch_of(error, here, 1, NAMES)
    return found and ("blanket" if found.is_blanket else "name", found.line - 1)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("try: HERE\nexcept: pass", ("blanket", 2)),
        ("try: HERE\nexcept (OSError, Exception): pass", ("blanket", 2)),
        ("try: HERE\nexcept LookupError: pass\nexcept Exception: pass", ("name", 2)),
        ("try: HERE\nexcept (json.JSONDecodeError, sqlite3.Error): pass\nexcept Exception: pass", ("blanket", 3)),
        ("try: HERE\nexcept EXPECTED: pass\nexcept Exception: pass", ("name", 2)),
        ("try: HERE\nexcept Failure: pass\nexcept Exception: pass", ("name", 2)),
        ("try: HERE\nexcept self.errors: pass\nexcept Exception: pass", ("name", 2)),
        ("try: HERE\nexcept Note.DoesNotExist: pass", None),
        ("try: HERE\nexcept Exception: raise", None),
        ("try:\n try: HERE\n except KeyError: raise\nexcept Exception: pass", ("blanket", 4)),
        ("try:\n try: HERE\n except KeyError: raise Refused\nexcept Exception: pass", None),
        ("try: pass\nexcept Exception: HERE", None),
        ("try: pass\nexcept Exception: pass\nelse: HERE", None),
        ("with contextlib.suppress(Exception): HERE", ("blanket", 1)),
        ("with suppress(KeyError): HERE", ("name", 1)),
        ("with open(name): HERE", None),
    ],
)
def test_the_first_handler_that_fits_takes_it(code, expected):
    assert catch(code, KeyError()) == expected


def test_a_function_that_is_only_defined_under_a_handler_is_not_guarded_by_it():
    tree = ast.parse("try:\n def view():\n  fail()\nexcept Exception: pass")
    assert Source(tree).catch_of(KeyError(), 3, 2, {}) is None


@pytest.mark.parametrize(
    ("body", "only_asks"),
    [
        ("page = int(request.args.get('page'))", True),
        ("return user.profile.name", True),
        ("import yaml", True),
        ("os.remove(path)", True),
        ("save(title.strip())", False),
        ("return Note.objects.create(title=title)", False),
        ("note.title = title.strip()", False),
        ("token = tokenize_and_store(card)", False),
        ("note, _ = Note.objects.get_or_create(title=title)", False),
    ],
)
def test_code_that_only_asks_is_told_from_code_that_works(body, only_asks):
    assert Source(ast.parse(f"try: {body}\nexcept: pass")).catch_of(KeyError(), 1, 0, {}).only_asks == only_asks
