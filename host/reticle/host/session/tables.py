"""Makes sure that a `db` clause names a table, so that no slip of the pen is found absent."""

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.db import DbClause
from reticle.host.engine.outcome import allows_none
from reticle.host.errors import ToolError
from reticle.host.session.tab import Tab
from reticle.host.timeline.story import Story


def _naming_tables(predicate: Clause) -> list[DbClause]:
    return [each for each in predicate.walk() if isinstance(each, DbClause) and each.table]


async def require_tables(tab: Tab, predicate: Clause) -> None:
    """A table that is like no other may be one that the action makes, so a check for a write to it goes ahead."""
    server, clauses = tab.timeline.server, _naming_tables(predicate)
    read = frozenset(name.rpartition(".")[2].lower() for name in tab.rows.names)
    if not clauses or all(each.bare_table in server.tables(read)[0] for each in clauses):
        return
    await tab.agents.ask_for_tables()
    names, is_whole = server.tables(read)
    is_whole &= all(each.id in server.catalogs for each in server.living())
    for clause in clauses if is_whole else ():
        if clause.bare_table not in names and (clause.nearest(names) or allows_none(clause.wanted)):
            problem = clause.no_such_table(names)
            raise ToolError(
                "table_not_found", f"{problem[0].upper()}{problem[1:]}.", "Correct the `db` clause's table."
            )


def lacks_tables(predicate: Clause, story: Story) -> bool:
    """The action may have opened a database that was not known before it."""
    return story.server_seen and not all(each.is_confirmed(story) for each in _naming_tables(predicate))
