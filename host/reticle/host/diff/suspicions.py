"""The edits that read like a change of behaviour. If no journey shows their effect, the data may merely hide it."""

from collections.abc import Iterator

from reticle.host.diff.goals import SIDES, Goals
from reticle.host.diff.languages.model import Edit, SideName

_MOST_TERMS = 3


def _moved_terms(goals: Goals, side: SideName, own: set[str], others: set[str]) -> set[str]:
    """Code that gave way to a call of a function that does the same: that function's name, and its terms."""
    moved = set[str]()
    for term in own - others:
        for helper in goals.sides[side].code.named(term):
            if helper.terms and helper.terms <= own | others and not helper.terms.isdisjoint(others - own):
                moved |= {term, *helper.terms}
    return moved


def _private_names(goals: Goals, edits: list[Edit]) -> set[str]:
    """The functions, constants and parameters that only one side has. Their own lines are among the edits."""
    names = set[str]()
    for side, other in (SIDES, SIDES[::-1]):
        files = {each.file for each in edits if each.side == side}
        there = {(name) for file in files for each in goals.sides[other].code.in_file(file) for name in each.names}
        own = [each for file in files for each in goals.sides[side].code.in_file(file) if each.kind != "import"]
        names |= {name for each in own for name in each.names} - there
    return names


def _one_sided_terms(goals: Goals, edits: list[Edit]) -> set[str]:
    now, was = ({term for each in edits if each.side == side for term in each.terms} for side in ("work", "base"))
    moved = _moved_terms(goals, "work", now, was) | _moved_terms(goals, "base", was, now)
    private = _private_names(goals, edits)
    terms = (now ^ was) - moved - private
    # An import matters only if its name stays and its library is another.
    imported = [each.partition(" from ")[0] for each in terms if " from " in each]
    return {
        each
        for each in terms
        if " from " not in each
        or (imported.count(name := each.partition(" from ")[0]) > 1 and not goals.sides["work"].code.named(name))
    }


def suspicions(goals: Goals) -> Iterator[tuple[Edit, str]]:
    """Each with what it changes."""
    edits = goals.of_the_app
    terms, told = _one_sided_terms(goals, edits), set[str]()
    for edit in edits:
        own = sorted(edit.terms & terms)
        is_dead = edit.side == "base" and all(map(goals.sides["base"].code.is_dead, goals.definitions("base", [edit])))
        if (edit.altered or own) and not is_dead and edit.source not in told:
            told.add(edit.source)
            listed = ", ".join(each if " " in each else f"`{each}`" for each in own[:_MOST_TERMS])
            yield edit, edit.altered or f"it {'brings in' if edit.side == 'work' else 'drops'} {listed}"
