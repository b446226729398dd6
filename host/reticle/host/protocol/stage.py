"""What an agent on a stage asks at the stage's door, before it lets the app reach anything that outlasts the stage."""

from typing import Literal

from reticle.host.protocol.model import Camel
from reticle.host.protocol.server import Database


class Greeting(Camel):
    kind: Literal["greeting"] = "greeting"
    pid: int


class Opening(Camel):
    kind: Literal["opening"] = "opening"
    database: Database
    is_queue: bool = False


class Calling(Camel):
    kind: Literal["calling"] = "calling"
    method: str
    url: str


class OnRedis(Camel):
    """A new connection, and the others on the same database that wait for jobs."""

    kind: Literal["redis"] = "redis"
    address: str
    own: str
    takers: list[str] = []


class Reaching(Camel):
    """For something that cannot be redirected."""

    kind: Literal["reaching"] = "reaching"
    sort: Literal["driver", "broker", "file", "program", "hook"]
    name: str


Question = Greeting | Opening | Calling | OnRedis | Reaching


class Ruling(Camel):
    """With no field, the app may go ahead."""

    instead: str = ""
    """The name of the database to open, or the URL to call."""
    refusal: str = ""
