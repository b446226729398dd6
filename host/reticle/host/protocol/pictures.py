"""A picture of a page is a copy of its rendered tree, which the viewer draws again without any script."""

from reticle.host.protocol.dom import Brief
from reticle.host.protocol.model import Camel


class Drawing(Camel):
    url: str
    width: int
    height: int
    is_dark: bool
    cut: bool
    tree: str
    """JSON, in which each text and attribute is an index into `strings`. Only the page and the viewer read it."""
    strings: list[str]


class Picture(Drawing):
    uses: list[str]
    """The keys of its style sheets, images and fonts."""
    assets: dict[str, str]
    """Those that the host lacked: CSS, a data URL, or nothing if it could not be read."""


class PicturedField(Camel):
    node: Brief
    strings: list[int]


class RawPicture(Camel):
    picture: Picture
    fields: list[PicturedField]


class KeptPicture(Drawing):
    assets: dict[str, str]
    """For each key, the name of its blob."""
