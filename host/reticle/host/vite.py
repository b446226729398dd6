"""The project's own way to the Vite plugin, which works wherever Reticle is installed, or if it is not."""

from reticle._project import Project
from reticle._scripts import ASSETS
from reticle.host.files import write_atomically

LOADER = ".reticle/vite.mjs"


def write_loader(project: Project) -> None:
    project.prepare_for_vite()
    for suffix in ("mjs", "d.mts"):
        write_atomically(project.folder / f"vite.{suffix}", (ASSETS / f"vite-loader.{suffix}").read_bytes())
    point_at_plugin(project)


def point_at_plugin(project: Project) -> None:
    """The path is this machine's, so git does not see it."""
    if (project.root / LOADER).exists():
        write_atomically(project.folder / "vite-plugin", str(ASSETS / "vite.mjs"))
