"""Reads the viewer as a person would, and asks axe-core about it."""

from playwright.sync_api import expect

from tests.support.agent import cli
from tests.support.servers import APPS


def last_report(root):
    report = root / ".reticle" / "last.html"
    assert cli(root, "show", "--html", report).returncode == 0
    return report.as_uri()


def drawn(page):
    """The frames of the pictures that are shown, once they are drawn."""
    expect(page.locator(".screen").first).to_be_attached()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    return [each.content_frame for each in page.locator(".screen iframe").all()]


def lines(page):
    return [
        (
            int(each.locator(".what").evaluate("it => it.style.getPropertyValue('--depth')")),
            each.get_attribute("data-kind"),
        )
        for each in page.locator(".entry").all()
    ]


def open_line(page, kind, words=""):
    entry = page.locator(f".entry[data-kind={kind}]", has_text=words).first
    entry.locator("summary").click()
    expect(entry.locator(".opened")).to_be_visible()
    return entry


def axe_violations(page, within="html"):
    page.evaluate((APPS / "node_modules" / "axe-core" / "axe.min.js").read_text())
    found = page.evaluate("(within) => axe.run(within, {iframes: false})", within)["violations"]
    return [(each["id"], [node["html"][:120] for node in each["nodes"][:3]]) for each in found]
