"""The commands extension and native."""

import sys
from argparse import Namespace

from reticle._project import Project
from reticle._scripts import ASSETS
from reticle.host.errors import ToolError
from reticle.host.native.frames import BrokenFrame
from reticle.host.native.installation import PLACES, Installation, installations, read_paths, usual_profile
from reticle.host.native.relay import NativeRelay


def _chosen(project: Project, options: Namespace) -> list[tuple[str, Installation]]:
    if options.user_data_dir:
        return [(options.browser or "chrome", Installation(options.user_data_dir.resolve()))]
    usual = [
        (browser, Installation(usual_profile(browser)))
        for browser in ([options.browser] if options.browser else PLACES)
    ]
    if options.verb == "uninstall":
        return usual + [("chrome", each) for each in installations(project) if not options.browser]
    return [(browser, each) for browser, each in usual if each.profile.exists() or sys.platform == "win32"] or usual[:1]


def extension(project: Project, options: Namespace) -> int:
    if options.verb == "uninstall":
        undone = [each.profile for browser, each in _chosen(project, options) if each.unbind(project, browser)]
        print("\n".join(f"Unbound this project from {profile}." for profile in undone) or "This project was not bound.")
        return 0
    for browser, installation in _chosen(project, options):
        installation.bind(project, browser)
        print(f"Bound {project.root} in {installation.manifest}.")
    print('In the browser, open the extensions page, turn on developer mode, choose "Load unpacked", and pick:')
    print(ASSETS)
    return 0


def native(project: Project, options: Namespace) -> int:
    def projects() -> list[Project]:
        return (
            [Project(project.root / root) for root in read_paths(options.bindings)] if options.bindings else [project]
        )

    try:
        NativeRelay(projects, sys.stdout.buffer).run(sys.stdin.buffer)
    except BrokenFrame as error:
        raise ToolError(
            "broken_frame", f"A native message was broken: {error}.", "Only the browser should start this command."
        ) from None
    return 0
