"""What the host read from the app's databases."""

from typing import Literal

from reticle.host.errors import Json
from reticle.host.protocol.model import Camel

WriteOp = Literal["insert", "update", "delete"]


class Change(Camel):
    """One row, before and after."""

    old: Json | None = None
    new: Json | None = None
    changed: list[str] = []
    """The columns that an update changed."""
    cut: list[str] = []
    """The columns of which only the start is kept."""

    @property
    def op(self) -> WriteOp:
        return "insert" if self.old is None else "delete" if self.new is None else "update"

    @property
    def row(self) -> Json:
        return self.new or self.old or {}


class TableChanges(Camel):
    table: str
    """With its schema, in PostgreSQL."""
    key: list[str] = []
    changes: list[Change] = []
    unlisted: dict[WriteOp, int] = {}
    """How many more there were."""
    same: list[Json] = []
    """Rows that an update may have written without changing them."""
    reached_from: list[str] = []
    """The tables whose triggers, views or cascades can write to this one."""
    unread: str | None = None


class RowsRead(Camel):
    """All that changed since an action began. It takes the place of an earlier reading for that action."""

    kind: Literal["rows"] = "rows"
    action: str
    stage: str = ""
    tables: list[TableChanges] = []
    names: list[str] = []
    """Of all the tables."""
    functions: list[str] = []
    """Those of the database's own that may write."""
    is_whole: bool = False
    """Every table was compared, and not only those that the statements reach."""
    is_crowded: bool = False
    """Another tab wrote meanwhile, to a server that no agent watches."""
    unread: str | None = None
