"""The messages that the timelines were fed, kept so that they can be fed again."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from reticle.host.errors import Json
from reticle.host.timeline.timelines import Message


class Transcript:
    def __init__(self) -> None:
        self.rows: list[tuple[float, str, Json]] = []

    def add(self, at: float, sender: str, message: Message) -> None:
        """Copied now, because the timeline stamps what it is given."""
        self.rows.append((round(at, 1), sender, {"kind": message.kind, **message.to_json()}))

    @staticmethod
    def parser() -> TypeAdapter[list[tuple[float, str, Message]]]:
        return TypeAdapter(list[tuple[float, str, Annotated[Message, Field(discriminator="kind")]]])
