"""The mail of a story, whether an agent reported it or only the stage saw it."""

from reticle.host.protocol.server import Mail
from reticle.host.timeline.story import Story


def unreported_mail(story: Story) -> list[Mail]:
    """What only the stage saw, while the action's work ran."""
    return [each.item for each in story.on_stage.mail if each.is_meanwhile] if story.on_stage else []


def mail_of(story: Story) -> list[Mail]:
    return [*(mail for served in story.units() for mail in served.handled.mail), *unreported_mail(story)]
