"""Which dev server a project has, and the line that puts Reticle into it."""

import os
import re
from itertools import islice
from pathlib import Path

from reticle.host.vite import LOADER

_MAX_FILES = 2000
_SKIPPED = ("node_modules", "site-packages", "venv", "tests", "dist", "build")
PROXY = "reticle proxy http://localhost:3000 --port 3001"
_RUN = "start the server, and each worker, with:\n    reticle run -- COMMAND"
_NODE_FRAMEWORKS = {
    "next": "Next.js", "@sveltejs/kit": "SvelteKit", "@react-router/dev": "React Router", "@nestjs/core": "Nest",
    "express": "Express", "fastify": "Fastify", "hono": "Hono",
}  # fmt: skip
# The framework, its files, what marks the right one, and what to add there.
_SIGNS = [
    ("Django", "*.py", r"^MIDDLEWARE\b", 'first in MIDDLEWARE:\n    "reticle.inject.django.ReticleMiddleware",'),
    (
        "Flask", "*.py", r"=\s*(flask\.)?Flask\(",
        "after the app is made:\n    from reticle.inject.wsgi import ReticleMiddleware\n"
        "    app.wsgi_app = ReticleMiddleware(app.wsgi_app)",
    ),
    (
        "FastAPI or Starlette", "*.py", r"=\s*(fastapi\.)?(FastAPI|Starlette)\(",
        "after the other middleware:\n    from reticle.inject.asgi import ReticleMiddleware\n"
        "    app.add_middleware(ReticleMiddleware)",
    ),
    ("Vite", "vite.config.*", "", 'and list `reticle()` in `plugins`:\n    import reticle from "{plugin}";'),
]  # fmt: skip


def _files(root: Path) -> list[Path]:
    found: list[Path] = []
    for folder, folders, files in islice(os.walk(root), _MAX_FILES):
        if "pyvenv.cfg" in files and Path(folder) != root:
            folders.clear()
            continue
        folders[:] = sorted(each for each in folders if each not in _SKIPPED and each[0] != ".")
        found += [
            Path(folder, name)
            for name in sorted(files)
            if name.endswith(".py") or name.startswith(("vite.config.", "package.json"))
        ]
    return sorted(filter(Path.is_file, found), key=lambda path: len(path.parts))[:_MAX_FILES]


def _plugin_path(root: Path, config: Path) -> str:
    return ("../" * (len(config.relative_to(root).parts) - 1) or "./") + LOADER


def uses_vite(root: Path) -> bool:
    return any(path.match("vite.config.*") for path in _files(root))


def project_texts(root: Path) -> dict[Path, str]:
    """Of the files that may tell of its framework, the topmost first."""
    return {path: path.read_text(encoding="utf-8-sig", errors="replace") for path in _files(root)}


def set_up_lines(root: Path) -> list[str]:
    texts = project_texts(root)
    lines = []
    for name, files, sign, addition in _SIGNS:
        path = next(
            (path for path, text in texts.items() if path.match(files) and re.search(sign, text, re.MULTILINE)), None
        )
        if path and re.search(r"ReticleMiddleware|reticle\(", texts[path]):
            lines.append(f"{name}: {path.relative_to(root).as_posix()} has Reticle already.")
        elif path:
            edit = (
                f"add this to {path.relative_to(root).as_posix()}, {addition.format(plugin=_plugin_path(root, path))}"
            )
            lines.append(
                f"{name}: {_RUN}\n  Or, with Reticle installed beside the app, {edit}"
                if files == "*.py"
                else f"{name}: {edit}"
            )
    packages = "".join(text for path, text in texts.items() if path.name == "package.json")
    if own := next((name for package, name in _NODE_FRAMEWORKS.items() if f'"{package}"' in packages), None):
        # The agent puts the script into its pages, which Vite's plugin cannot do for a framework.
        lines = [each for each in lines if not each.startswith("Vite") or own not in ("SvelteKit", "React Router")]
        lines.append(f"{own}: start the server, and each worker, with:\n    reticle run -- npm run dev")
    return lines or [
        f"No framework that Reticle knows was found. For another Python or Node app, {_RUN}\n"
        f"The proxy works with any dev server:\n    {PROXY}"
    ]
