"""What a driven browser needs to know of the host."""

from collections.abc import Callable
from dataclasses import dataclass

from reticle.host.errors import Json
from reticle.host.session.tabs import Tabs


@dataclass
class BrowserConfig:
    tabs: Tabs
    origins: Callable[[], list[str]]
    page_config: Callable[[], Json]
