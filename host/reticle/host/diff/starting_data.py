"""What the two sides' own migrations have made of the same data."""

from collections.abc import Iterator

from reticle.host.diff.contrast import Severity
from reticle.host.engine.row_report import is_bookkeeping
from reticle.host.errors import Json
from reticle.host.footprints.lines import line
from reticle.host.footprints.masks import Masks

_LISTS_MIGRATIONS = (
    "django_migrations",
    "alembic_version",
    "django_content_type",
    "auth_permission",
    "sqlite_sequence",
)


def data_differences(base: dict[str, Json], work: dict[str, Json], masks: Masks) -> Iterator[tuple[Severity, str]]:
    """From the newest row of each table. A table or a column that is new harms nothing."""
    for table, old in base.items():
        new = work.get(table)
        if not old or is_bookkeeping(table) or table in _LISTS_MIGRATIONS:
            continue
        if not new:
            yield Severity.LOST, f"leave no {'table' if new is None else 'row in'} {table}, which had rows"
            continue
        for column, value in old.items():
            was, now = (
                line(masks.value(column, each if isinstance(each, int | float | None) else str(each))).text
                for each in (value, new.get(column))
            )
            if column not in new and value not in (None, ""):
                yield Severity.LOST, f"leave no column {table}.{column} (it held {was})"
            elif column in new and was != now:
                yield (
                    Severity.LOST if now in ("null", '""') else Severity.CHANGED,
                    f"leave {table}.{column} = {now} (was {was})",
                )
