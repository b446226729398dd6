"""Plays a journey on both sides until it is known which of its differences are the change's."""

import asyncio
import re
from dataclasses import dataclass, field, replace

from reticle.host.crawl.places import Journey, JourneyStep
from reticle.host.diff.contrast import Contrast, contrasts, hidden_by_noise
from reticle.host.diff.journeys import Move, moves_in
from reticle.host.diff.observation import Observation
from reticle.host.diff.side import Side

Contrasts = dict[int, list[Contrast]]
"""By the number of the move."""


def _likeness(contrast: Contrast) -> tuple[str, ...]:
    """The same in two plays, although a new value may hold a number that is drawn by chance."""
    return contrast.topic, contrast.was, re.sub(r"[\w-]*\d[\w-]*", "0", contrast.now)


@dataclass(eq=False)
class Comparison:
    journey: Journey
    moves: list[Move]
    bases: list[dict[int, Observation]] = field(default_factory=list)
    works: list[dict[int, Observation]] = field(default_factory=list)
    """Each play's observations. One that is missing was not looked at, or comes after a move that could not be made."""

    @classmethod
    def of(cls, journey: Journey, last: int = 0) -> "Comparison":
        """`last` is the number of steps in its last move, if that is known."""
        earlier, steps = journey.steps[: len(journey.steps) - last], journey.steps[len(journey.steps) - last :]
        return cls(journey, [*moves_in(earlier), *([steps] if steps else [])])

    async def play(self, *sides: Side, with_views: bool = False) -> None:
        played = await asyncio.gather(*(each.play(self.journey, self.moves, with_views=with_views) for each in sides))
        for side, seen in zip(sides, played, strict=True):
            (self.works if side.name == "work" else self.bases).append(dict(enumerate(seen)))

    def _bases_at(self, at: int) -> list[Observation]:
        """Past a move that the base cannot make, it can make none."""
        stops = ([each for number, each in base.items() if number < at and each.obstacle] for base in self.bases)
        return [
            each for base, stop in zip(self.bases, stops, strict=True) for each in ([base[at]] if at in base else stop)
        ]

    def _of_play(self, work: dict[int, Observation]) -> Contrasts:
        found = {at: contrasts(bases, seen) for at, seen in work.items() if (bases := self._bases_at(at))}
        return {at: each for at, each in found.items() if each}

    @property
    def contrasts(self) -> Contrasts:
        """Those that each play of the working tree has shown."""
        found = self._of_play(self.works[-1])
        for work in self.works[:-1] if found else ():
            shown = {at: set(map(_likeness, each)) for at, each in self._of_play(work).items()}
            found = {
                at: [one for one in each if at not in work or _likeness(one) in shown.get(at, ())]
                for at, each in found.items()
            }
        return {at: each for at, each in found.items() if each}

    @property
    def unsteady(self) -> list[Contrast]:
        """What the working tree did in some plays only, and timing does not explain."""
        steady = {each.topic for own in self.contrasts.values() for each in own}
        found = (each for work in self.works for own in self._of_play(work).values() for each in own)
        return [
            each
            for each in found
            if each.topic not in steady and (each.veto or each.text.startswith(("row ", "mail ", "job ")))
        ]

    async def confirm(self, base: Side, work: Side) -> None:
        """A second play of the base tells the noise, and one of the working tree what comes by chance."""
        await self.play(base, work)
        if any(sum(at in each for each in self.works) < 2 for at in self.contrasts):
            await self.play(work)

    @property
    def unseen(self) -> list[str]:
        seen = [each for plays in (self.bases, self.works) for each in plays[-1].values()]
        noise = (words for at in range(len(self.moves)) for words in hidden_by_noise(self._bases_at(at)))
        return list(dict.fromkeys([*(words for each in seen for words in each.unseen), *noise]))

    def up_to(self, at: int) -> "Comparison":
        steps = tuple(step for move in self.moves[: at + 1] for step in move)
        bases, works = (
            [{n: seen for n, seen in each.items() if n <= at} for each in plays] for plays in (self.bases, self.works)
        )
        return Comparison(replace(self.journey, steps=steps), self.moves[: at + 1], bases, works)

    def shorter(self) -> list["Comparison"]:
        """Journeys with fewer steps that may show the same, the greatest cut first. None has been played."""
        starts = [at for at, move in enumerate(self.moves) if at and "url" in move[0].json["args"]]
        needed = [tuple(step for step in move if _is_needed(step, move)) for move in self.moves]
        candidates = [needed[at:] for at in reversed(starts)] + [needed]
        journeys = ((tuple(step for move in moves for step in move), moves) for moves in candidates)
        return [
            Comparison(replace(self.journey, steps=steps), moves)
            for steps, moves in journeys
            if len(steps) + 1 < len(self.journey.steps)
        ]


def _is_needed(step: JourneyStep, move: Move) -> bool:
    return step is move[-1] or not step.is_optional or bool(step.plain)
