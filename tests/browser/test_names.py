import pytest

from tests.support.agent import click, fill, text
from tests.support.names import WPT, differences_from_chromium, wpt_names
from tests.support.shop import PASSWORD


@pytest.mark.skipif(
    not WPT.exists(), reason="the web-platform-tests pages are not beside the project, in ../shared/wpt"
)
def test_names_by_the_web_platform_tests(agent, root, pages):
    results = wpt_names(agent, root, pages)
    wrong = [each for each in results if each[1] != each[2]]
    print(len(results), *wrong, sep="\n")
    assert len(results) > 350
    assert len(wrong) <= 0.02 * len(results), wrong


def test_roles_and_names_agree_with_chromium_on_django_admin(agent, shop, peer):
    agent.open(f"{shop.url}/admin/")
    agent.act(steps=[fill("Username", "admin"), fill("Password", PASSWORD)])
    agent.proved(click("Log in"), text("Site administration"))
    peer.goto(f"{shop.url}/admin/")
    peer.fill("#id_username", "admin")
    peer.fill("#id_password", PASSWORD)
    peer.click("[type=submit]")
    peer.wait_for_url("**/admin/")
    for path in ("", "auth/user/", "auth/user/add/", "shop/product/1/change/"):
        agent.open(f"{shop.url}/admin/{path}")
        peer.goto(f"{shop.url}/admin/{path}")
        total, lacking = differences_from_chromium(agent, peer)
        assert total > 10 and not lacking, (path, lacking)
