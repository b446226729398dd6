"""Pictures of the page, without what its secret fields hold."""

from reticle_probe import page
from reticle_probe.asking import Refusal, Steps
from reticle_probe.document import Document
from reticle_probe.events import node_of
from reticle_probe.protocol import Picture
from reticle_probe.secrecy import WITHHELD, is_sensitive


def take_picture(_document: Document, known_assets: list[str], target: int | None = None) -> Steps[Picture | None]:
    try:
        raw = yield from page.picture(known=known_assets, target=target)
    except Refusal:  # A picture is never worth a step.
        return None
    for field in raw["fields"]:
        for index in field["strings"] if is_sensitive(node_of(field["node"])) else ():
            raw["picture"]["strings"][index] = WITHHELD
    return raw["picture"]
