"""How the TypeScript Reticle's flow files are found and read."""

import json
from pathlib import Path

import pytest
from hypothesis import given

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.flows.store import FlowStore, parse_flow
from reticle.host.gate.weakening import lost_checks
from tests.support.edits import SAVED_AS, mutated

SAMPLE = json.loads((Path(__file__).parent / "samples/typescript-v2.json").read_text())


def parsed(**changes):
    return parse_flow(json.dumps(SAMPLE | changes).encode())


def stored(root, files):
    for name, changes in files.items():
        path = root / ".reticle/flows" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(SAMPLE | {"name": path.stem, "intent": name} | changes))
    return FlowStore(Project(root))


def invoking(*names):
    return {"steps": [{"tool": "reticle_invoke", "invoke": name} for name in names]}


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("version", [1, 2])
def test_both_of_their_versions_open(encode, version):
    flow = parse_flow(encode(json.dumps(SAMPLE | {"version": version}, indent=2)))
    [step] = flow.steps
    assert (flow.start_path, flow.precondition, flow.source_files()) == ("/orders/7?tab=lines", None, {"src/Lines.tsx"})
    assert (step.args, step.expect.to_json()) == ({"toRef": {"testid": "basket"}}, {"kind": "signal", "name": "moved"})


@pytest.mark.parametrize("changes", [{"version": 4}, {"version": 4, "$schema": "../flow.schema.json"}])
def test_a_later_format_of_ours_is_never_read_as_theirs(changes):
    with pytest.raises(ValueError, match="upgrade Reticle"):
        parsed(**changes)


def test_a_file_with_our_schema_is_never_read_as_theirs():
    with pytest.raises(ValueError, match="`version`: Input should be 1 or 3"):
        parsed(**{"$schema": "../flow.schema.json"})


@pytest.mark.parametrize(
    ("pathname", "start", "precondition"),
    [("/cart", "/cart", None), ("/users/:id", SAMPLE["startPath"], "unhonoured")],
)
def test_another_required_route_replaces_the_start_page(pathname, start, precondition):
    flow = parsed(requires=[{"kind": "route", "pathname": pathname}])
    assert (flow.start_path, flow.precondition and flow.precondition.kind) == (start, precondition)


@pytest.mark.parametrize(
    "check",
    [{"kind": "pixels"}, {"kind": "not", "predicate": {"kind": "net", "within": 3}}, {"pixels": {}}, "saved", [], 0],
    ids=str,
)
def test_a_check_that_cannot_be_honoured_is_kept_also_through_a_save(tmp_path, check):
    store = stored(tmp_path, {"a": {"success": {"kind": "allOf", "predicates": [{"kind": "signal"}, check]}}})
    store.save(store.load("a"))
    honoured, kept = store.load("a").success.children()
    assert (honoured.kind, kept.kind, kept.check) == ("signal", "unhonoured", check)


def test_folders_and_names(tmp_path):
    files = {"pay": {}, "shop-1/pay": {}, "shop-1/cart/open": {}, "shop-1/user/open": {}, "shop-1/v1.2 ships": {}}
    store = stored(tmp_path, files)
    assert {name: store.load(name).intent for name in store.files()} == {
        "pay": "shop-1/pay",
        "open": "shop-1/cart/open",
        "shop-1-user-open": "shop-1/user/open",
        "shop-1-v1-2-ships": "shop-1/v1.2 ships",
    }
    assert store.load("user/open").name == "shop-1-user-open"


def test_the_nearest_flow_of_that_name_is_invoked(tmp_path):
    files = {"a/part": {"steps": SAMPLE["steps"] * 3}, "b/part": {}, "b/whole": invoking("part", "part")}
    assert len(stored(tmp_path, files).load("whole").steps) == 2


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a": invoking("b")}, "no flow has that name"),
        ({"a": invoking("b"), "b": invoking("a")}, "a -> b -> a"),
        ({"a": invoking(*"b" * 40), "b": invoking(*"c" * 40), "c": invoking(*"d" * 40), "d": {}}, "1,000 steps"),
    ],
)
def test_a_bad_invoke_fails(tmp_path, files, words):
    with pytest.raises(ToolError, match=words):
        stored(tmp_path, files).load("a")


def text(**satisfies):
    return {"kind": "text", "scope": "p", "satisfies": satisfies}


NET = {"kind": "net", "urlContains": "/a"}
SIDES = {"kind": "compare", "left": {"from": "text", "scope": "p"}, "right": {"from": "state", "path": "a"}}


@pytest.mark.parametrize(
    ("old", "new", "is_weaker"),
    [
        ({"success": NET}, {"success": NET | {"repeatable": True}}, True),
        ({"success": NET | {"repeatable": True}}, {"success": NET}, False),
        ({"success": SIDES | {"as": "number"}}, {"success": SIDES | {"as": "number", "tolerance": 9}}, True),
        (
            {"success": text(property="oneOf", values=["a"])},
            {"success": text(property="oneOf", values=["a", ""])},
            True,
        ),
        (invoking("a", "b"), invoking("a"), True),
        (invoking("a"), invoking("a", "b"), False),
    ],
)
def test_the_gate_sees_their_checks_loosened(old, new, is_weaker):
    assert bool(lost_checks(parsed(**old), parsed(**new))) == is_weaker


@given(mutated(SAMPLE))
def test_any_edit_gives_a_flow_or_a_message(data):
    try:
        flow = parse_flow(data)
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert parse_flow(json.dumps(flow.to_json()).encode()) == flow
