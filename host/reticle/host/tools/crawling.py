"""Crawls the whole app, for `reticle_verify` and for the command line."""

from typing import TYPE_CHECKING

from pydantic import Field

from reticle.host.errors import Json
from reticle.host.flows.store import check_name
from reticle.host.settings import PathStart
from reticle.host.tools.call import Call
from reticle.host.tools.runner import RunArgs, runner_for

if TYPE_CHECKING:
    from reticle.host.crawl.crawl import Crawl

DEFAULT_SECONDS = 180


class SuiteCrawlArgs(RunArgs):
    budget: int = Field(DEFAULT_SECONDS, ge=5, le=7200, description="seconds")
    login: str | None = Field(None, description="a flow")
    seed: int = 1
    submit_forms: bool = False
    exclude: list[PathStart] = Field([], description="the beginnings of paths")


async def new_crawl(call: Call, args: SuiteCrawlArgs, storage_state: Json | None = None) -> "Crawl":
    from reticle.host.crawl.crawl import Crawl, CrawlOptions

    login = args.login and call.workspace.flows.load(check_name(args.login)).name
    runner = await runner_for(call, args, leased=True)
    runner.storage_state = storage_state
    excluded = (*runner.settings.crawl.exclude, *args.exclude)
    return Crawl(runner, CrawlOptions(args.budget, args.seed, login, args.submit_forms, excluded), call.progress)
