"""`animation`: one ran, or ended."""

from reticle.host.engine.clauses.base import EventClause, are_caused
from reticle.host.engine.outcome import Outcome, listing, tally
from reticle.host.protocol.events import Animation
from reticle.host.timeline.story import Story


class AnimationClause(EventClause):
    blinded_by = ("anim",)
    name: str | None = None
    target: str | None = None
    completed: bool | None = None

    def judge(self, story: Story) -> Outcome:
        def fits(animation: Animation) -> bool:
            on_target = self.target in (None, animation.ref, animation.testid, animation.id, f"#{animation.id}")
            return (
                on_target
                and self.name in (None, animation.name)
                and (animation.type == "anim.end" or not self.completed)
            )

        animations = [seen for seen in story.of(Animation) if story.counts(seen)]
        found = [seen for seen in animations if fits(seen.event)]
        if self.completed is False and any(seen.event.type == "anim.end" for seen in found):
            found = []
        return tally(
            len(found),
            None,
            gap=self.gap(story),
            cumulative=self.completed is not False,
            evidence={"name": found[0].event.name} if found else None,
            assertion="animation.completed" if self.completed else "animation.present",
            expected=f"the animation {self.name or ''} to {'end' if self.completed else 'run'}",
            observed="saw " + (listing([f"{seen.event.type} {seen.event.name}" for seen in animations]) or "none"),
            traced=are_caused(found),
        )
