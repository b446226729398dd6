"""A saved flow as steps that a walker can take."""

from itertools import takewhile

from reticle.host.crawl.places import JourneyStep
from reticle.host.flows.model import Flow
from reticle.host.flows.runner import Runner
from reticle.host.flows.steps import navigation_step
from reticle.host.flows.variables import REFERENCE, SECRET, Variables, map_strings, variables_in


def steps_of(flow: Flow, runner: Runner) -> list[JourneyStep]:
    """Without its asserts, and with the environment's variables filled in. It ends where another actor acts."""
    own = takewhile(lambda step: not step.actor, (each for each in flow.steps if not each.only_reads))
    env, steps = runner.env, [each.to_json() for step in own for each in step.steps or [step] if not each.only_reads]
    Variables(env, "", runner.redactor).require(steps)
    values = {name: env[name] for name in variables_in(steps)}
    for name in (each for each in values if each.startswith(SECRET)):
        runner.redactor.learn(values[name])
    steps = map_strings(steps, lambda text, _key: REFERENCE.sub(lambda each: values.get(each[1], each[0]), text))
    if not (steps and "url" in steps[0].get("args", {})) and (flow.start_path or not flow.needs):
        steps.insert(0, navigation_step({"url": flow.start_path or "/"}))
    return [JourneyStep({"args": {}} | each) for each in steps]


def chain_of(flow: Flow, runner: Runner, waiting: tuple[str, ...] = ()) -> list[Flow]:
    """All that it needs, and itself."""
    needs = (runner.store.load(name) for name in flow.needs if name not in waiting)
    chain = [each for need in needs for each in chain_of(need, runner, (*waiting, flow.name))]
    return list({each.name: each for each in [*chain, flow]}.values())
