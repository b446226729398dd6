"""Twenty journeys on the example shop and its admin, and the bugs that each covers."""

from typing import NamedTuple

from tests.support.agent import all_of, clause, click, db, fill, net, text
from tests.support.shop import PASSWORD

SECRETS = {"RETICLE_SECRET_PASSWORD": PASSWORD}
NEW_PASSWORD = "Pw-{{unique}}-9!"
ADDRESS, FRIEND = "{{unique}}@example.test", "friend-{{unique}}@example.test"


class Journey(NamedTuple):
    start: str
    moves: list
    """A list is a batch of steps, a pair is a step with its check, and anything else a navigation."""
    covers: str = ""
    needs: tuple = ()


def link(name):
    return click(name, "link")


def route(path):
    return clause("route", pathname=path)


ADMIN_LOGIN = [
    [fill("Username", "admin"), fill("Password", PASSWORD)],
    (click("Log in"), all_of(route("/admin/"), net("/admin/login/", status=302))),
]
ADD_USER = [
    [fill("Username", "{{unique}}"), fill("Password:", NEW_PASSWORD), fill("Password confirmation", NEW_PASSWORD)],
    (click("Save"), all_of(net("/user/add/", method="POST", status=302), text("was added successfully"))),
]
SIGN_UP = [
    [link("Sign up"), fill("Email", ADDRESS), fill("Password", NEW_PASSWORD)],
    (click("Create account"), all_of(db("insert", "auth_user", count=1), clause("mail", to=ADDRESS))),
    {"mail": {"to": ADDRESS}},
]
INVITE = [[fill("Teammate's email", FRIEND)], (click("Invite"), clause("mail", to=FRIEND, count=1))]
JOIN = [
    {"mail": {"to": FRIEND}},
    [fill("Password", NEW_PASSWORD)],
    (click("Join"), all_of(text("Welcome"), db("update", "shop_invitation"))),
]
FILL_CART = [click("Add Mug"), link("Cart")]

# fmt: off
JOURNEYS = {
    "add-to-cart": Journey("/", [(click("Add Kettle"), clause("signal", name="cart:added", dataMatches={"lines": 1}))]),
    "view-product": Journey("/", [(link("Teapot"), all_of(route("/products/2/"), text("Reviews")))]),
    "search": Journey("/", [[fill("Search", "mug")], (click("Find"), all_of(text("Add Mug"), text("Kettle", absent=True)))], "search-finds-nothing"),
    "search-in-vain": Journey("/", [[fill("Search", "zebra")], (click("Find"), text("Nothing found"))]),
    "theme": Journey("/", [(click("Switch theme"), clause("storage", area="local", key="theme", equals="dark"))], "theme-button-dead"),
    "subscribe": Journey("/", [[fill("Newsletter address", ADDRESS)], (click("Subscribe"), net("/subscribe/", method="POST", count=1))], "subscribe-fails-quietly"),
    "stock": Journey("/products/1/", [(click("Check stock"), text("In stock"))], "stock-crashes"),
    "review": Journey("/products/3/", [[fill("Your review", "Nice {{unique}}")], (click("Post review"), db("insert", "shop_review", count=1))], "review-saved-twice"),
    "quantity": Journey("/", [[*FILL_CART, fill("Quantity", "3")], (click("Update"), db("update", "shop_cartline"))], "quantity-not-updated"),
    "remove": Journey("/", [FILL_CART, (click("Remove", confirmDangerous=True), db("delete", "shop_cartline"))], "removal-rolled-back"),
    "check-out": Journey("/", [[*FILL_CART, fill("Email", ADDRESS)], (click("Check out"), text("Thank you"))], "order-not-saved"),
    "empty-cart": Journey("/", [(link("Cart"), text("Your cart is empty")), {"back": True}, (link("Contact"), route("/contact/"))]),
    "contact": Journey("/contact/", [[fill("Message", "Hello")], (click("Send"), clause("mail", to="help@example.test"))], "contact-mail-unsent"),
    "wrong-password": Journey("/login/", [[fill("Username", "nobody"), fill("Password", NEW_PASSWORD)], (click("Log in"), text("Please enter a correct"))]),
    "sign-up": Journey("/", [*SIGN_UP, (click("Log out"), text("Sign up"))]),
    "team": Journey("/", [*SIGN_UP, *INVITE, *JOIN], "invitation-unsent"),
    "admin-login": Journey("/admin/", ADMIN_LOGIN),
    "admin-add-user": Journey("/admin/auth/user/add/", ADD_USER, needs=("admin-login",)),
    "admin-search": Journey("/admin/auth/user/", [[{"target": {"role": "textbox"}, "action": "fill", "value": "admin@"}], (click("Search"), text("1 result"))], needs=("admin-login",)),
    "admin-products": Journey("/admin/shop/", [(link("Products"), text("3 products"))], needs=("admin-login",)),
}
# fmt: on


def drive(agent, moves):
    for move in moves:
        if isinstance(move, list):
            assert agent.act(steps=move)["result"]["ok"], move
        elif isinstance(move, tuple):
            agent.proved(*move)
        else:
            assert agent.navigate(**move)["confirmed"]


def record(agent, url, name, journey):
    agent.lease(action="acquire", url=url + ("/admin/" if journey.needs else journey.start))
    for needed in journey.needs:
        drive(agent, JOURNEYS[needed].moves)
        agent.open(url + journey.start)
    agent.record(action="start", recordingName=name)
    drive(agent, journey.moves)
    saved = agent.flow_save(flowName=name, needs=list(journey.needs), labels=["admin"] * name.startswith("admin"))
    agent.lease(action="release")
    return saved


def record_suite(agent, shop):
    (shop.root / ".reticle" / "config.toml").write_text('confirm_dangerous = ["remove"]\n')
    agent.client.env |= SECRETS
    for name, journey in JOURNEYS.items():
        record(agent, shop.url, name, journey)


def record_on_stage(agent, name, journey):
    agent.client.env |= SECRETS
    agent.lease(action="acquire", url="/")
    agent.record(action="start", recordingName=name, needs=list(journey.needs))
    agent.open(journey.start)
    drive(agent, journey.moves)
    saved = agent.flow_save(flowName=name)
    agent.lease(action="release")
    return saved
