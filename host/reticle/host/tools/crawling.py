"""Crawls the whole app, for `reticle_verify` and for the command line."""

from pydantic import Field

from reticle.host.errors import Json
from reticle.host.flows.store import check_name
from reticle.host.tools.call import Call
from reticle.host.tools.runner import RunArgs, runner_for

DEFAULT_SECONDS = 180


class SuiteCrawlArgs(RunArgs):
    budget: int = Field(DEFAULT_SECONDS, ge=5, le=7200, description="seconds")
    login: str | None = Field(None, description="a flow")
    seed: int = 1
    submit_forms: bool = False


async def crawl_app(call: Call, args: SuiteCrawlArgs, storage_state: Json | None = None) -> Json:
    from reticle.host.crawl.crawl import Crawl, CrawlOptions

    login = args.login and call.workspace.flows.load(check_name(args.login)).name
    runner = await runner_for(call, args, leased=True)
    runner.storage_state = storage_state
    return await Crawl(runner, CrawlOptions(args.budget, args.seed, login, args.submit_forms), call.progress).run()
