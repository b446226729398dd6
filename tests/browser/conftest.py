import pytest
from playwright.sync_api import sync_playwright

from tests.support import postgres, services
from tests.support.agent import Agent, agent_in
from tests.support.cheaper_browser import browser_for
from tests.support.corpus import corpus_pages, write_page
from tests.support.own_browser import attach, chromium_path, own_tab
from tests.support.shop import Shop


@pytest.fixture(scope="module", autouse=True)
def cheaper_browser(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        if script := browser_for(request.path.stem.removeprefix("test_"), tmp_path_factory.getbasetemp()):
            patch.setenv("RETICLE_BROWSER", str(script))
        yield


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("project").resolve()


@pytest.fixture(scope="module")
def agent(root):
    with agent_in(root) as agent:
        yield agent


@pytest.fixture(scope="module")
def shop(root):
    with Shop(root).running() as shop:
        yield shop


@pytest.fixture(scope="module")
def pages(root):
    """The corpus's server, with no middleware."""
    with corpus_pages(root) as url:
        yield url


@pytest.fixture(scope="module")
def own_pages(root, agent):
    """The corpus's server with the middleware, open in a person's own tab."""
    with corpus_pages(root, "with_middleware") as url, own_tab(agent, f"{url}/landing"):
        yield url


@pytest.fixture
def show(root, agent, pages):
    """Opens a page with this body in a driven tab."""
    return lambda body: agent.open(pages + write_page(root, body))


@pytest.fixture(scope="module", params=["real", "synthetic"])
def either(request, root, agent):
    """An agent and a server: in a driven tab, then in a person's own."""
    driver = Agent(root)
    if request.param == "real":
        url = request.getfixturevalue("pages")
        driver.lease(action="acquire", url=f"{url}/landing")
    else:
        url = request.getfixturevalue("own_pages")
        attach(driver, url)
    yield driver, url
    driver.client.close()


@pytest.fixture(scope="module")
def peer():
    """A page of plain Playwright, to compare with."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path()).new_page()


@pytest.fixture(scope="module")
def postgres_port():
    services.require_postgres()
    with postgres.postgres() as port:
        yield port
