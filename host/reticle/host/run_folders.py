"""Where runs are kept. It is light, so that a hook can look there without loading the host."""

from pathlib import Path

from reticle._project import Project

RUN = "run.json"
TRACE = "trace.json"
GATE = "gate.json"
DIFF = "diff.json"
AUDIT = "audit.json"


def folder_of(project: Project, run_id: str) -> Path:
    return project.folder / "runs" / run_id


def folders(project: Project) -> list[Path]:
    """Oldest first."""
    return sorted(each.parent for each in project.folder.glob(f"runs/*/{RUN}"))
