"""Calls every tool but `explore` on the example shop, and notes the fields of each result."""

import json
import subprocess

from tests.support.agent import agent_in, all_of, button, clause, cli, click, db, fill, net, text
from tests.support.servers import fetch
from tests.support.shop import Shop
from tests.support.surface import shape

_BUSY_PAGE = """{% extends "shop/base.html" %}{% block main %}<button id=go>Go</button><button id=bad>Bad</button><i id=spin>x</i><script>
let state = {n: 0}; const heard = [];
reticle.registerStore("app", {getState: () => state, subscribe: (f) => heard.push(f)});
reticle.registerCapabilities({testids: ["a"], signals: ["went"], flows: [{name: "go", steps: ["Go"]}]});
spin.animate({opacity: 0.5}, {duration: 99, iterations: Infinity, id: "spin"});
go.onclick = async () => {
  confirm("Sure?"); await fetch("/contact/?x=1"); state = {n: 1}; heard.forEach((f) => f()); reticle.signal("went", {id: 1});
  localStorage.setItem("k", "v"); history.pushState(0, "", "?a=1#b"); console.warn("careful"); console.error("wrong");
  go.ariaExpanded = true; document.body.append(Object.assign(document.createElement("h2"), {textContent: "Went"}));
  for (let n = 0; n < 300; n++) console.log(n);
};
bad.onclick = () => { open("/"); setTimeout(() => 1, 60000); null.x };
reticle.signal("api", Object.fromEntries(Object.entries(reticle).map(([name, value]) => [name, typeof value])));
</script>{% endblock %}"""


def _page_tools(call, shop):
    call("navigate", url=f"{shop.url}/contact/")
    call("assert", action="wait", predicate=clause("signal", name="api"))
    call("look", diff=True)
    [go] = call("look", action="find", **button("Go"), attrs=["id"])["elements"]
    call("look", action="find", **button("Goo"))
    call("look", action="element", ref=go["ref"])
    held = all_of(text("Went"), net("/contact/"), clause("state", path="n", equals=1), clause("route", contains="a=1"))
    since = call("act_and_wait", **click("Go"), until=held)["since"]
    call("look", diff=True)
    for args in ({}, {"path": "n"}, {"path": "m"}):
        call("look", action="state", **args)
    call("observe", since=since, max_events=1000)
    for action in ("network", "console", "server"):
        call("observe", action=action, since=0)
    call("assert", predicate=text("Absent"))
    call("storage")
    call("storage", key="k")
    call("scroll_to", by="text", value="Went")
    call("clock", reset=True)
    call("viewport", width=800, height=600)
    call("screenshot", name="page")
    call("visual_diff", baseline="page", threshold=1)
    call("network_mock", clear=True)
    call("verify", action="coverage")
    for tool in ("capabilities", "animations", "session", "tools"):
        call(tool)
    call("tools", names=["assert"])
    call("run", tool="reticle_look", args={"mode": "all"})
    call("act", **click("Goo"), timeout_ms=0)
    call("act_and_wait", **click("Bad"), until=text("Absent"))
    call("session", action="end")


def _flow_tools(call, shop):
    call("lease", action="acquire", url=f"{shop.url}/")
    call("verify", action="crawl", maxSteps=1)
    call("record", action="start", recordingName="order")
    call("act", **click("Add Mug"))
    call("act", steps=[click("Cart", "link"), fill("Email", "ada@example.test")])
    call("act_and_wait", **click("Check out"), until=text("Thank you"))
    call("annotate", kind="success", predicate=db("insert", "shop_order"))
    call("record", action="stop")
    call("flow_save", flowName="order")
    call("flow")
    call("flow", action="load", flowName="order")
    call("flow_replay", flowName="order")
    call("verify", action="heal", flowName="order")
    call("verify", action="mutate", flowName="order")
    for action in ("affected", "change"):
        call("verify", action=action, files=["shop/store.py"])
    with shop.bugs("order-not-saved"):
        call("verify", action="flows")
        call("flow_replay", flowName="order")
        run = cli(shop.root, "verify", shop.url, "--json")
    call("flow", action="delete", flowName="order")
    call("lease", action="release")
    return json.loads(run.stdout)


def result_fields(root):
    fields, shop = set(), Shop(root)
    (root / "shop/templates/shop/contact.html").write_text(_BUSY_PAGE)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.test commit -qm shop"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    with shop.running(), agent_in(root) as agent:

        def call(tool, /, **args):
            result = agent.client.call(f"reticle_{tool}", args).result
            fields.update(shape(f"{tool}({'' if tool.startswith('act') else args.get('action', '')})", result))
            return result

        _page_tools(call, shop)
        fields.update(shape("command verify", _flow_tools(call, shop)))
        fields.update(shape("command status", json.loads(cli(root, "status").stdout)))
        routes = ("bootstrap.js", "worker.js", "config")
        fields.update(f"route /__reticle/{name} {fetch(f'{shop.url}/__reticle/{name}').status}" for name in routes)
    return fields
