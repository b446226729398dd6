"""A verdict with the right `file:line` from each kind of dev server, in a person's own tab."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

import build
from tests.support import services
from tests.support.agent import Agent, all_of, clause, cli, click, db, fill, net, text
from tests.support.journeys import ADD_USER, ADMIN_LOGIN, drive
from tests.support.kiosk import commit_all
from tests.support.own_browser import attach, browser_process, own_tab
from tests.support.servers import APPS, PYTHON, copy_app, fetch, proxy, serving, uvicorn
from tests.support.shop import Shop, line_of

VITE = ["node", APPS / "node_modules" / "vite" / "bin" / "vite.js"]


def blamed_line(agent):
    agent.assert_(action="wait", predicate=text("Count 0"), timeout_ms=30_000)
    agent.proved(click("Add"), text("Count 1"))
    verdict = agent.prove(click("Add"), text("Count 9"), timeout_ms=300)
    assert verdict["verified"] == "no", verdict
    return verdict["source"]


@pytest.fixture(scope="module")
def vite(root, agent):
    folder = copy_app("frontends", root / "web")
    assert cli(root, "init", "--no-start").returncode == 0
    with (
        serving(*VITE, "--host", "127.0.0.1", "--port", "{port}", cwd=folder) as url,
        own_tab(agent, f"{url}/react.html"),
    ):
        agent.assert_(action="wait", predicate=text("Count 0"), timeout_ms=30_000)
        yield url


@pytest.mark.parametrize(
    ("page", "file"), [("react", "Counter.jsx"), ("vue", "Counter.vue"), ("svelte", "Counter.svelte")]
)
def test_vite(root, agent, vite, page, file):
    agent.open(f"{vite}/{page}.html")
    assert blamed_line(agent) == line_of(root, f"web/src/{file}", ">Add<")
    assert agent.find(role="button")[0]["component"] == "Counter"


def test_stores_are_found_with_no_change_to_the_app(agent, vite):
    def state(store, path, equals):
        return clause("state", store=store, path=path, equals=equals)

    agent.open(f"{vite}/react.html")
    agent.proved(
        click("Add"),
        all_of(state("redux", "count", 1), state("zustand", "bears", 1), state("query", "greeting/1.data", "hello")),
    )
    assert agent.look(action="state", ref=agent.find(role="button")[0]["ref"])["component"]["hooks"][0] == 1
    assert agent.look(action="state", store="__reticle_renders", path="commits")["value"] >= 2
    agent.open(f"{vite}/vue.html")
    agent.proved(click("Add"), state("counter", "count", 1))


def test_vite_leaves_no_trace_in_a_build_or_for_a_forwarded_request(root, vite):
    subprocess.run([*VITE, "build", "--logLevel=error"], cwd=root / "web", check=True)
    assert not [path for path in (root / "web" / "dist").rglob("*.*") if "reticle" in path.read_text()]
    assert [
        b"reticle" in fetch(f"{vite}/vue.html", **more).body for more in ({}, {"X_Forwarded_For": "127.0.0.1"})
    ] == [True, False]


def test_a_clone_with_no_reticle_has_types_and_builds(tmp_path):
    mine, clone = tmp_path / "mine", tmp_path / "clone"
    mine.mkdir()
    (mine / "package.json").write_text("{}")
    (mine / "index.html").write_text("<h1>Hello</h1>")
    (mine / "vite.config.ts").touch()
    line = cli(mine, "init", "--no-start").stdout.partition("import reticle")[2].partition("\n")[0]
    config = f'import {{ defineConfig }} from "vite";\nimport reticle{line}\n'
    (mine / "vite.config.ts").write_text(
        f"{config}export default defineConfig({{ plugins: [reticle({{ origins: [] }})] }});"
    )
    commit_all(mine)
    subprocess.run(["git", "clone", "-q", mine, clone], check=True)
    (clone / "node_modules").symlink_to(APPS / "node_modules")
    strict = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "vite.config.ts"]
    subprocess.run([build.SCRIPTS / "node_modules/.bin/tsc", *strict], cwd=clone, check=True)
    subprocess.run([*VITE, "build", "--logLevel=error"], cwd=clone, check=True)
    assert (clone / "dist/index.html").exists() and not (clone / ".reticle/vite-plugin").exists()


def test_react_18_whose_own_line_numbers_are_shifted_by_vite(root, agent):
    folder = shutil.copytree(APPS / "react18", root / "old")
    build.run("npm", "ci", "--no-audit", "--no-fund", "--loglevel=error", cwd=folder)
    command = ["node", "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "{port}"]
    with serving(*command, cwd=folder) as url:
        own = Agent(root)
        own.lease(action="acquire", url=url)
        assert blamed_line(own) == line_of(root, "old/main.jsx", ">Add<")
        own.lease(action="release")
        own.client.close()


def test_next_through_the_proxy(root, agent):
    folder = copy_app("next", root / "site")
    command = ["node", "node_modules/next/dist/bin/next", "dev", "-H", "127.0.0.1", "-p", "{port}"]
    with serving(*command, cwd=folder, NEXT_TELEMETRY_DISABLED="1") as upstream, proxy(upstream, root) as url:
        fetch(url)
        with own_tab(agent, url):
            agent.assert_(
                action="wait", predicate=clause("console", contains="[HMR] connected", since=0), timeout_ms=30_000
            )
            assert blamed_line(agent) == line_of(root, "site/app/Counter.jsx", ">Add<")
            assert agent.find(role="heading")[0]["source"] == line_of(root, "site/app/page.jsx", "<h1>")
            assert agent.observe(action="console", level="error")["logs"] == []
            page = folder / "app" / "Counter.jsx"
            page.write_text(page.read_text().replace("Count {", "Total {"))
            assert agent.assert_(action="wait", predicate=text("Total 2"), timeout_ms=30_000)["pass"]


MISMATCH = """"use client";
if (typeof window !== "undefined") await new Promise((resolve) => setTimeout(resolve, 2500)); // As on a slow machine.
export default function Page() {
  return <main><h1>Orders</h1><p>{typeof window === "undefined" ? "server" : "%s"}</p></main>;
}"""


def test_a_check_waits_until_next_has_hydrated_the_page(root, agent):
    folder = copy_app("next", root / "hydrating")
    for name in ("server", "client"):
        (folder / "app" / name).mkdir()
        (folder / "app" / name / "page.jsx").write_text(MISMATCH % name)
    command = ["node", "node_modules/next/dist/bin/next", "dev", "-H", "127.0.0.1", "-p", "{port}"]

    def is_yes(name):
        agent.open(f"{url}/{name}")
        return agent.assert_(predicate=text("Orders"))["verified"] == "yes"

    with serving(*command, cwd=folder, NEXT_TELEMETRY_DISABLED="1") as url:
        assert [is_yes(name) for name in ["client", "server"] * 2] == [False, True] * 2


@pytest.mark.parametrize(("mounted", "verified"), [("", "unknown"), ("svelte-announcer", "yes")])
def test_a_check_waits_until_sveltekit_has_mounted(agent, show, mounted, verified):
    start = f"() => setTimeout(() => document.querySelector('p').id = '{mounted}', 200)"
    show(f"<h1>Orders</h1><p></p><script>__sveltekit_dev = {{}}; const kit = {{start: {start}}}; kit.start()</script>")
    verdict = agent.assert_(predicate=text("Orders"), timeout_ms=500)
    assert (verdict["verified"], "hydrated" in verdict["because"]) == (verified, verified == "unknown"), verdict


@pytest.mark.parametrize(
    ("page", "verified"),
    [
        pytest.param('<script type="text/plain" src="/_next/main.js"></script>', "unknown", id="not yet"),
        pytest.param('<script type="text/plain" src="/_next/main.js"></script><script>__next.__k = {}</script>', "yes", id="by Preact"),
        pytest.param("", "yes", id="never, on purpose"),
    ],
)  # fmt: skip
def test_a_page_that_is_still_to_be_hydrated_proves_nothing(agent, show, page, verified):
    show(f'<div id="__next"><h1>Orders</h1></div><script>__NEXT_DATA__ = {{}}</script>{page}')
    verdict = agent.assert_(predicate=text("Orders"))
    assert (verdict["verified"], "hydrated" in verdict["because"]) == (verified, verified == "unknown"), verdict


@pytest.fixture(scope="module")
def python_apps(root):
    return copy_app("python", root / "api")


def flask(folder):
    return serving(
        PYTHON, "-m", "flask", "--app", "on_flask", "run", "--debug", "--no-reload", "-p", "{port}", cwd=folder
    )


@pytest.mark.parametrize("server", [flask, lambda folder: uvicorn("on_fastapi:app", folder)], ids=["flask", "fastapi"])
def test_jinja_with_htmx(root, agent, python_apps, server):
    with server(python_apps) as url, own_tab(agent, url):
        assert blamed_line(agent) == line_of(root, "api/templates/page.html", "<button")
        assert agent.find(role="link")[0]["source"] == "api/templates/count.html:1"
        page = fetch(url).body
        assert b"<b>text</b>" in page and b"<b>script</b>" in page and b"reticle" not in fetch(f"{url}/as-json").body


def test_a_crash_under_flasks_debugger_is_still_a_no(root, agent, python_apps):
    with flask(python_apps) as url, own_tab(agent, f"{url}/form"):
        verdict = agent.prove(click("Save"), text("Saved"))
    assert (verdict["verified"], verdict["serverSource"]) == ("no", line_of(root, "api/on_flask.py", "out of ink"))


def check_out(agent, shop):
    agent.act(steps=[click("Add Mug"), click("Cart", "link"), fill("Email", "ada@example.test")])
    return agent.prove(
        click("Check out"),
        all_of(net("/checkout/", method="POST", status=302), db("insert", "shop_order"), text("Thank you")),
    )


@contextmanager
def firefox(agent, url, profile):
    program = shutil.which("firefox") or services.program("firefox-esr", "firefox-esr")
    (profile / "user.js").write_text('user_pref("datareporting.policy.dataSubmissionEnabled", false);\n')
    with browser_process(program, "--headless", "--no-remote", "--profile", profile, url):
        tab = attach(agent, url)
        yield
        agent.session(action="end", sessionId=tab["sessionId"])


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_django(agent, shop, tmp_path, browser):
    with firefox(agent, shop.url, tmp_path) if browser == "firefox" else own_tab(agent, shop.url):
        assert (healthy := check_out(agent, shop))["verified"] == "yes", healthy
        with shop.bugs("order-not-saved"):
            verdict = check_out(agent, shop)
    assert (verdict["verified"], verdict["source"]) == (
        "no",
        line_of(shop.root, "shop/templates/shop/cart.html", "Check out"),
    )
    assert verdict["serverSource"] == line_of(shop.root, "shop/store.py", "Order.objects.create")


def test_the_proxy_keeps_csrf_cookies_and_redirects_whole(root, agent, tmp_path):
    with Shop(tmp_path).running(SHOP_DEBUG="0") as shop, proxy(shop.url, root) as url, own_tab(agent, f"{url}/admin/"):
        direct = fetch(f"{shop.url}/contact/")
        assert (
            "reticle" not in f"{direct.headers}{direct.body}".lower()
            and fetch(f"{shop.url}/__reticle/config").status == 404
        )
        drive(agent, [*ADMIN_LOGIN, {"url": "/admin/auth/user/add/"}, *ADD_USER])
        assert agent.assert_(predicate=clause("mail", absent=True))["verifiedReason"] == "inconclusive"


def test_the_proxy_rewrites_only_the_dev_servers_own_redirects(root, pages):
    with proxy(pages, root) as url:
        landings = [
            fetch(f"{url}/api/x?to={origin}/a%3Fb").headers["Location"] for origin in (pages, "http://localhost:1")
        ]
    assert landings == [f"{url}/a?b", "http://localhost:1/a?b"]
