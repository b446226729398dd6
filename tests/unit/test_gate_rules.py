"""Which lines a change needs run, which flows it reaches, and what counts as weaker."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from reticle._project import Project
from reticle.host.engine.predicates import parse_predicate
from reticle.host.gate.strictness import implies
from reticle.host.gate.weakening import weakenings
from reticle.host.lines import scripts
from reticle.host.lines.code import Change, change_since
from reticle.host.lines.evidence import Evidence
from reticle.host.lines.python_code import MODULE, changed_blocks, outline
from reticle.host.lines.ran import Ran
from reticle.host.lines.text_parts import WHOLE
from reticle.host.lines.unit_tests import covered_by_tests
from reticle.host.lines.unrun import Unrun, matches
from reticle.host.reports.gate import annotations
from reticle.host.settings import load_settings
from reticle.inject._agent.branches import mark
from tests.support.agent import all_of, clause, db, net, text
from tests.support.kiosk import commit_all, git

VIEW = """import os
def view(kind):
    total = 1
    if kind == "a":
        total += 1
    else:
        total += 2
    return total
@lru_cache
def rate():
    return 3
"""


def unrun(tmp_path, name, old, new, ran=(), **more):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(new.encode())
    change = Change(Project(tmp_path), [name], "HEAD", {name: old.encode()})
    return sorted(Unrun(change, Evidence([Ran(checked={name: set(ran)})]), **more).find().missing.get(name, ()))


@pytest.mark.parametrize(
    ("old", "new", "needed"),
    [
        ("total += 2", "total += 3", [7]),
        ("total += 2", "total   +=   (\n 2\n)  # Two.", []),
        ('"a"', "'a'", []),
        ("\n", "\r\n", []),
        ("import os", '\ufeff"""Views."""\nimport os', []),
        ("def view(kind):", 'def view(kind):\n    """Counts."""', []),
        ("total += 2", "total += 3  # pragma: no cover", []),
        ("else:\n        total += 2", "else:  # pragma: no cover\n        total += 3", []),
        ('"a":\n        total += 1', '"a":  # pragma: no cover\n        total += 5', []),
        (
            '"a":\n        total += 1\n    else:\n        total += 2',
            '"a":  # pragma: no cover\n        total += 1\n    else:\n        total += 5',
            [7],
        ),
        ("    return total", "        return total", [8]),
        ("    total = 1", "    total: int\n    total = 1", []),
        ("    return total", "    try:\n        return total\n    except OSError:\n        raise", [9, 10, 11]),
        ("import os", "import os\nif __name__ == '__main__':\n    view(1)", [2]),
        ("    total = 1\n", "", []),
    ],
)
def test_the_python_lines_that_must_run(tmp_path, old, new, needed):
    assert unrun(tmp_path, "views.py", VIEW, VIEW.replace(old, new)) == needed


def test_a_statement_ran_if_any_of_its_lines_did(tmp_path):
    assert unrun(tmp_path, "views.py", "", "x = (\n  1\n)\ny = 2", ran=[2]) == [4]


@pytest.mark.parametrize(
    ("name", "old", "new", "needed"),
    [
        ("a.js", "f('a', [1, 2]);", '// Why.\nf(\n  "a",\n  [1, 2],\n)\n/* More\n words */', []),
        ("a.js", "f('a b');", "f('a  b');", [1]),
        ("a.jsx", "<a>http://a</a>", "<a>http://b</a>", [1]),
        ("a.js", "f(a, b);", "f(a);", [1]),
        ("a.ts", "", "import type { A } from 'a';\nif (a) {\n  b();\n} else {\n  c();\n}", [2, 3, 5]),
        ("templates/a.html", "<p>Hi</p>", "<p>\n  Hi\n</p>\n{# Why #}\n<!-- More -->", []),
        ("templates/a.html", "", "{% extends 'b' %}\n{% if a %}\nA\n{% else %}\nB\n{% endif %}", [2, 3, 5]),
        ("templates/a.html", "", "{% blocktrans %}\nHi\n{% endblocktrans %}", [1]),
        ("server.go", "", "func main() {\n}", [1]),
        ("site.css", "", "p { color: red }", []),
        ("tests/test_a.py", "", "x = 1", []),
        ("shop/migrations/0002.py", "", "x = 1", []),
    ],
)
def test_the_other_lines_that_must_run(tmp_path, name, old, new, needed):
    assert unrun(tmp_path, name, old, new) == needed


@pytest.mark.parametrize(
    "glob", ["scripts", "scripts/", "./scripts/*", "**/*.py", "*.py", "scripts/**/*.py", "scripts\\a.py"]
)
def test_globs(glob):
    assert matches("scripts/a.py", [glob]) and not matches("other/a.js", [glob])


@pytest.mark.parametrize(
    ("old", "new", "ran", "is_reached"),
    [
        ("total += 2", "total += 3", {3, 4, 7, 8}, True),
        ("total += 2", "total += 3", {3, 4, 5, 8}, False),
        ("total += 2", "os = 3", {3, 4, 5, 8}, True),
        ("total += 2", "yield 3", {3, 4, 5, 8}, True),
        ("    total = 1\n", "    total = 1\n    print()\n", {5}, True),
        ("total = 1", "total = 2", set(), False),
        ("def view(kind)", "def view(kind=1)", set(), True),
        ("return 3", "return 4", set(), True),
        ("import os", "import os\ndef other(): return 1", set(), True),
        ("total = 1", "total = (", set(), True),
    ],
)
def test_an_edit_reaches_those_who_ran_its_block(old, new, ran, is_reached):
    changed = changed_blocks(VIEW.encode(), VIEW.replace(old, new).encode())
    assert (MODULE in changed or not changed.isdisjoint(outline(VIEW.encode()).blocks_with(ran))) is is_reached


def test_a_bundles_coverage_is_told_in_its_sources_lines():
    source_map = {"sources": ["../src/a.ts"], "mappings": "AAAA,QACA;AAEA"}
    script = scripts.parse(
        "http://localhost/assets/a.js",
        "f('😀');g();\nh();",
        {"sections": [{"offset": {"line": 0, "column": 0}, "map": source_map}]},
    )
    ranges = [{"startOffset": 0, "endOffset": 17, "count": 1}, {"startOffset": 8, "endOffset": 12, "count": 0}]
    ran, _ = script.lines_run([{"ranges": ranges}])
    assert ran == {"http://localhost/src/a.ts": {1, 4, mark(1, WHOLE), mark(4, WHOLE)}}


@pytest.mark.parametrize(("old", "needed"), [('"Yes"', []), ("show", []), ('"No"', [1])])
def test_a_scripts_changed_part_must_run(tmp_path, old, needed):
    new = 'show(ok ? "Yes" : "No");'
    ranges = [{"startOffset": 0, "endOffset": 24, "count": 1}, {"startOffset": 16, "endOffset": 22, "count": 0}]
    ran, runnable = scripts.parse("a.js", new, None).lines_run([{"ranges": ranges}])
    (tmp_path / "a.js").write_text(new)
    change = Change(Project(tmp_path), ["a.js"], "HEAD", {"a.js": new.replace(old, "other").encode()})
    found = Unrun(change, Evidence([Ran(checked=ran, runnable=runnable)])).find()
    assert sorted(found.missing.get("a.js", ())) == needed


BRANCHES = "<p>Start\nA {% if yes %}B{% else %}C {{ c }}{% endif %} D {% for each in rows %}E\nF{% endfor %} G</p>\n"
RENDER = """
import json, sys
from pathlib import Path
from reticle.inject._agent import hooks, lines
own = set()
lines.start(Path.cwd(), Path.cwd(), lambda: own, lambda: None)
hooks.start()
if sys.argv[1] == "jinja":
    from jinja2 import Environment, FileSystemLoader
    Environment(loader=FileSystemLoader(Path("templates").resolve())).get_template("a.html").render(yes=True)
else:
    from django.conf import settings
    from django.template import Engine
    settings.configure()
    Engine(dirs=["templates"], debug=sys.argv[1] == "debug").render_to_string("a.html", {"yes": True})
print(json.dumps(lines.by_file(own)["templates/a.html"]))
"""


@pytest.mark.parametrize("engine", ["jinja", "django", "debug"])
def test_a_templates_changed_part_must_run(tmp_path, engine):
    unrun(tmp_path, "templates/a.html", "", BRANCHES)
    ran = json.loads(subprocess.check_output([sys.executable, "-c", RENDER, engine], cwd=tmp_path))
    parts = ["A", "yes", "B", "C", "{{ c }}", "D", "E", "F", "G"]
    blocked = [
        each for each in parts if unrun(tmp_path, "templates/a.html", BRANCHES.replace(each, "x"), BRANCHES, ran)
    ]
    assert blocked == ["C", "{{ c }}", "E", "F"]


def test_unit_tests_count_while_their_data_is_fresh(tmp_path):
    for name in ("a.py", "b.py"):
        (tmp_path / name).touch()
    with closing(sqlite3.connect(tmp_path / ".coverage")) as data, data:
        data.executescript(
            "create table file (id, path); create table line_bits (file_id, numbits); create table arc (file_id, tono)"
        )
        data.executemany("insert into file values (?, ?)", [(1, str(tmp_path / "a.py")), (2, "b.py")])
        data.executescript(
            "insert into line_bits values (1, x'0601'), (2, x'02'); insert into arc values (1, 20), (1, -1)"
        )
    os.utime(tmp_path / "b.py", (2e9, 2e9))
    assert covered_by_tests(Project(tmp_path), None) == ({"a.py": {1, 2, 8, 20}}, ["b.py"])


ROW = db("insert", "orders")
BUTTON = clause("element", query={"role": "button"})


def any_of(*predicates):
    return clause("anyOf", predicates=list(predicates))


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        (text("Saved order"), text("Saved")),
        (all_of(ROW, text("Saved")), ROW),
        (ROW, any_of(ROW, text("Saved"))),
        (ROW | {"values": {"total": 3}}, ROW),
        (ROW | {"values": {"total": 3}}, ROW | {"values": {"total": "*"}}),
        (ROW | {"count": 1}, ROW),
        (ROW | {"count": {"$lte": 3}}, ROW | {"count": {"$lte": 30}}),
        (net("/api"), net("/api", ambient=True)),
        (net("/api", count=0), net("/api/never", count=0)),
        (clause("not", predicate=text("Error")), clause("not", predicate=text("Error 17"))),
        (ROW, clause("settled")),
        (BUTTON, BUTTON | {"state": "present"}),
        (BUTTON | {"state": "enabled"}, BUTTON),
        (BUTTON | {"state": "hidden"}, BUTTON | {"state": "present"}),
        (BUTTON | {"state": "present", "absent": True}, BUTTON | {"absent": True}),
        (text("Saved"), text("Saved") | {"ignoreCase": True}),
        (text("Error") | {"absent": True, "ignoreCase": True}, text("Error") | {"absent": True}),
    ],
)
def test_a_check_may_be_tightened_and_not_loosened(strict, loose):
    strict, loose = (parse_predicate(each).to_json() for each in (strict, loose))
    assert implies(strict, loose) and not implies(loose, strict)


@pytest.mark.parametrize(
    ("old", "more", "is_as_strict"),
    [
        (BUTTON, {"state": "hidden"}, False),
        (BUTTON, {"state": "visible"}, True),
        (text("Saved"), {"ignoreCase": False}, True),
        (clause("db", table="orders"), {"op": "select"}, False),
        (clause("db", table="orders"), {"op": "insert"}, True),
    ],
)
def test_a_new_field_may_turn_a_check_to_something_else(old, more, is_as_strict):
    assert implies(*(parse_predicate(each).to_json() for each in (old | more, old))) is is_as_strict


def flow(expect=ROW, step=None, **more):
    steps = [{"tool": "reticle_assert", "expect": expect, **(step or {})}]
    return json.dumps({"version": 1, "name": "a", "createdAt": 0, "steps": steps} | more)


HELD = {"status": "quarantined", "quarantine": {"reason": "slow", "since": "2026-01-01", "owner": "team"}}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"flows/a.json": None}, "was deleted"),
        ({"flows/a.json": None, "flows/b.json": flow()}, None),
        ({"flows/a.json": None, "flows/shop/a.json": flow()}, None),
        ({"flows/a.json": None, "flows/shop/a.json": flow(text("x"))}, "removed or loosened"),
        ({"flows/a.json": flow(**HELD)}, "quarantined"),
        ({"flows/a.json": flow(status="draft")}, "draft"),
        ({"flows/a.json": flow(step={"horizon_ms": 0})}, "removed or loosened"),
        ({"flows/a.json": "\ufeff" + flow(all_of(text("x"), ROW), labels=["new"])}, None),
        ({"footprints/a.txt": None}, "footprint of a was deleted"),
        ({"config.toml": 'ignore = ["/"]'}, "`ignore` excuses more"),
        ({"config.toml": 'ignore = ["/metrics/old"]'}, None),
        ({"config.toml": '[gate]\nignore = "*"'}, "`gate.ignore`"),
        ({"config.toml": '[footprint]\nignore = ["orders"]'}, "`footprint.ignore`"),
    ],
)
def test_what_a_change_gives_up(tmp_path, files, said):
    def write(some):
        for name, content in some.items():
            (path := tmp_path / ".reticle" / name).parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if content is None else path.write_text(content)

    write({"flows/a.json": flow(), "footprints/a.txt": "", "config.toml": 'ignore = ["/metrics"]'})
    commit_all(tmp_path)
    write(files)
    project = Project(tmp_path)
    found = asyncio.run(weakenings(asyncio.run(change_since(project, None)), load_settings(project)))
    assert [said in each["what"] for each in found] == [True] * bool(said)


def test_a_branch_is_judged_from_where_it_left_the_ref(tmp_path):
    commit_all(tmp_path)
    for branch in ("trunk", "work"):
        git(tmp_path, "checkout", "-qb", branch, *(["trunk~1"] * (branch == "work")))
        (tmp_path / f"{branch} é.py").touch()
        commit_all(tmp_path)
    assert asyncio.run(change_since(Project(tmp_path), "trunk")).paths == ["work é.py"]


def test_an_annotation_stays_one_command():
    weakened = [{"file": "a,b.json", "what": "100%\n::stop-commands::x"}]
    [line] = annotations({"weakened": weakened}, "web/")
    assert line.startswith("::error file=web/a%2Cb.json,title=Reticle::100%25%0A::stop")
