"""Other ways to send a form that was sent with ordinary values."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reticle.host.crawl.edge_inputs import EDGE_INPUTS, RARER
from reticle.host.crawl.tasks import Rank, Task
from reticle.host.crawl.values import TYPED, Rules, Value
from reticle.host.protocol.survey import Offer

ANOTHER_CHOICE, EVERY_OPTION, AS_IT_IS = "another choice", "every option", "its values as they are"
ORDINARY = ("", ANOTHER_CHOICE, EVERY_OPTION, AS_IT_IS)
"""The crawl goes on from where these lead."""
_MOST_COMBINED = 3
_MOST_CHOICES = 24
_MOST_OPTIONS = 12
_FREE_TEXT = 8


def _variant(task: Task, rank: Rank, name: str, values: dict[int, Value], kind: str) -> Task:
    """Variants of one `kind` tend to come to the same."""
    values = task.given_values | values if name == ANOTHER_CHOICE else values
    key = (*task.key, name, *(f"{at}={value}"[:40] for at, value in values.items()))
    families = (f"{task.families[-1]} {kind}", task.families[-1])
    return replace(task, rank=rank, key=key, variant=name, given_values=values, tries=0, families=families)


def _other_values(field: Offer, rules: Rules) -> Sequence[Value]:
    if rules.kind == "select":
        return [each for each in field.options if each != field.value][:_MOST_OPTIONS]
    is_switch = rules.kind in ("checkbox", "file") or (rules.kind == "radio" and not field.checked)
    return [not field.checked] if is_switch and not field.row else []


def variants_of(task: Task, fields: list[Offer], rules: list[Rules], *, was_sent: bool) -> Iterator[Task]:
    task = replace(task, rules=tuple(rules))
    for name, edge_input in EDGE_INPUTS.items():
        values = {at: value for at, each in enumerate(fields) if (value := edge_input(each, rules[at])) is not None}
        if values:
            yield _variant(task, Rank.RARE_EDGE_INPUT if name in RARER else Rank.EDGE_INPUT, name, {**values}, name)
    for name in ("a duplicate", "a double click") if was_sent else ():
        yield _variant(task, Rank.EDGE_INPUT if fields else Rank.RARE_EDGE_INPUT, name, {}, name)
    unused = [at for at, each in enumerate(fields) if rules[at].kind in ("checkbox", "file") and not each.checked]
    if len(unused) > 1:
        yield _variant(task, Rank.OTHER_CHOICE, EVERY_OPTION, dict.fromkeys(unused, True), EVERY_OPTION)
    filled = [at for at, each in enumerate(fields) if each.value and rules[at].kind in (*TYPED, "number")]
    if filled:
        yield _variant(task, Rank.OTHER_CHOICE, AS_IT_IS, dict.fromkeys(filled), AS_IT_IS)
    yield from further_choices(task, fields, rules)


def further_choices(task: Task, fields: list[Offer], rules: list[Rules]) -> Iterator[Task]:
    """Each adds one to the choices that this task made."""
    if sum(each is not None for each in task.given_values.values()) >= _MOST_COMBINED:
        return
    left = (each for each in enumerate(fields) if each[0] not in task.given_values)
    by_field = [[(at, value) for value in _other_values(each, rules[at])] for at, each in left]
    in_turn = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*by_field)))
    for at, value in itertools.islice(in_turn, _MOST_CHOICES):
        kind = fields[at].attrs.get("name") or fields[at].name
        yield _variant(task, Rank.OTHER_CHOICE, ANOTHER_CHOICE, {at: value}, kind)


def one_by_one(task: Task) -> Iterator[Task]:
    """One field's refusal may have hidden what another would have done."""
    is_several = len(task.given_values) > 1 and task.variant not in (ANOTHER_CHOICE, AS_IT_IS)
    for at, value in list(task.given_values.items())[:_FREE_TEXT] if is_several else ():
        yield _variant(task, Rank.RARE_EDGE_INPUT, task.variant, {at: value}, task.variant)
