"""`python3 build.py demo`: drive the example shop, save the journey, replay it, then catch two hidden bugs."""

import sys
import tempfile
from pathlib import Path

from tests.support.agent import agent_in, all_of, clause, cli, click, db, fill, text
from tests.support.shop import Shop


def record(agent, url):
    def prove(words, step, until):
        verdict = agent.proved(step, until)
        print(f"   {words}: {verdict['verified']} ({verdict['because']})")

    agent.open(url)
    agent.record(action="start", recordingName="order-a-kettle")
    prove("Add Kettle", click("Add Kettle"), clause("signal", name="cart:added"))
    agent.act(steps=[click("Cart", "link"), fill("Email", "{{unique}}@example.test")])
    receipt = [clause("job", name="send_receipt"), clause("mail", subjectContains="Your receipt", count=1)]
    prove("Check out", click("Check out"), all_of(text("Thank you"), db("insert", "shop_order", count=1), *receipt))
    agent.flow_save(flowName="order-a-kettle")


def replay(shop):
    run = cli(shop.root, "verify", shop.url, *sys.argv[1:])
    print("\n".join(f"   {line}" for line in (run.stdout + run.stderr).splitlines() if not line.startswith("Evidence")))
    return run.returncode


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Shop(Path(folder).resolve()).watched() as shop,
        agent_in(shop.root) as agent,
    ):
        print(
            f"1. The example shop and its worker run under `reticle run`. An agent drives {shop.url}, and saves the journey."
        )
        record(agent, shop.url)
        print("\n2. `reticle verify` replays it, with no model.")
        healthy = replay(shop)
        print('\n3. Now the checkout view swallows an exception. The page still says "Thank you for your order".')
        with shop.bugs("order-not-saved"):
            swallowed = replay(shop)
        print("\n4. Now the order is saved, and the job that mails its receipt crashes in the worker.")
        with shop.bugs("receipt-crashes"):
            crashed = replay(shop)
    return 0 if (healthy, swallowed, crashed) == (0, 1, 1) else 1


if __name__ == "__main__":
    sys.exit(main())
