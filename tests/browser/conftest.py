import pytest

from tests.support.agent import agent_in
from tests.support.corpus import corpus_pages
from tests.support.own_browser import own_tab
from tests.support.shop import Shop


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
