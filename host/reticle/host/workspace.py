"""Everything that one project's host holds."""

from pathlib import Path

from reticle._config import settings_file
from reticle._project import Project
from reticle.host.browser.browsers import Browsers
from reticle.host.browser.config import BrowserConfig
from reticle.host.errors import Json
from reticle.host.flows.store import FlowStore
from reticle.host.leases import Leases
from reticle.host.plugins import plugin_wheels
from reticle.host.redaction import Redactor
from reticle.host.session.destination import require_allowed
from reticle.host.session.tab import ProjectContext
from reticle.host.session.tab_count import TabCount
from reticle.host.session.tabs import Tabs
from reticle.host.settings import Settings, load_settings
from reticle.host.sources import SourcePaths
from reticle.host.stage.stages import Stages
from reticle.host.viewer.feed import Feed


class Workspace:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.redactor = Redactor()
        self.context = ProjectContext(Settings(), self.redactor, SourcePaths(project, self.redactor.paths))
        self.tabs = Tabs(self.context, TabCount(project.folder / "tab-count"))
        self.page_config: Json = {}
        self.verified_origins: set[str] = set()
        """Those given to the `verify` command."""
        self.refusals: list[str] = []
        """Why the latest pages were turned away, for `reticle_session` and `doctor`."""
        self.browsers = Browsers(BrowserConfig(self.tabs, self.origins, lambda: self.page_config))
        self.stages = Stages(project, self.tabs, self.browsers)
        self.leases = Leases(self.browsers)
        self.flows = FlowStore(project)
        self.feed = Feed(project)
        self.viewer_url = ""
        self.plugins: list[Path] = []
        self._settings_stamp: object = None

    @property
    def settings(self) -> Settings:
        return self.context.settings

    def refresh_settings(self) -> None:
        file = settings_file(self.project)
        stamp = (file, file.stat().st_mtime_ns, file.stat().st_size) if file.exists() else None
        if stamp != self._settings_stamp:
            settings = load_settings(self.project)
            self.plugins = plugin_wheels(self.project.root, settings.probe_plugins)
            self.context.settings = settings
            self.redactor.configure(self.settings.redact.keys, self.settings.redact.allow)
            self._settings_stamp = stamp

    def origins(self) -> list[str]:
        """The allowed ones, besides loopback."""
        return [*self.settings.origins, *self.verified_origins]

    def require_allowed(self, url: str) -> str:
        return require_allowed(url, self.origins())
