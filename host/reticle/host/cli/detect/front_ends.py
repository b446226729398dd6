"""Finds a Vite or Next.js front end, and the address at which it expects its API."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_LOCAL_URL = r"https?://(?:localhost|127\.0\.0\.1):(\d{2,5})\b"
_SETTING = re.compile(rf"""\benv\.(\w+) *(?:\|\||\?\?) *["'`]{_LOCAL_URL}([^"'`$]*)""")
_OWN_OPTIONS = re.compile(r" +(?:(?:--port|-p|--host(?:name)?|-H|--open)\b(?:[ =](?!-)\S+)?|--strictPort)")
_RENDERS_PAGES = ("@sveltejs/kit", "@react-router/dev", "@remix-run/dev", "@tanstack/react-start")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")
_MOST_SOURCES = 500


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


@dataclass(frozen=True)
class FrontEnd:
    folder: Path
    program: str
    script: str
    """The package's own command for it."""
    serves_pages: bool
    """Else it serves only the scripts of another server's pages."""

    @property
    def _config(self) -> str:
        return "\n".join(map(_text, sorted(self.folder.glob(f"{self.program}.config.*"))))

    @property
    def command(self) -> str:
        return f"npx --no-install {_OWN_OPTIONS.sub('', self.script)} --port {{port}}"

    @property
    def usual_port(self) -> int:
        found = re.search(r"(?:--port|-p)[ =](\d+)", self.script) or re.search(
            r"(?s)\bserver *:.*?\bport *: *(\d+)", self._config
        )
        return int(found[1]) if found else 5173 if self.program == "vite" else 3000

    def install_command(self) -> str | None:
        """None if its packages are there."""
        folders = (self.folder, *self.folder.parents)
        if any((each / "node_modules" / self.program).exists() for each in folders):
            return None
        managers = (name for each in folders[:3] for file, name in _LOCK_FILES.items() if (each / file).exists())
        return f"{next(managers, 'npm')} install"

    def _sources(self) -> Iterator[Path]:
        for folder, folders, files in os.walk(self.folder):
            folders[:] = sorted(
                each for each in folders if not re.match(r"\.|node_modules|dist|build|tests?$|e2e", each)
            )
            yield from (Path(folder, name) for name in sorted(files) if _SOURCE.search(name))

    def api_port(self, usual: int) -> int:
        settings = [self._config, *(_text(self.folder / f".env{each}") for each in ("", ".local", ".development"))]
        for texts in (settings, map(_text, islice(self._sources(), _MOST_SOURCES))):
            ports = Counter(int(port) for text in texts for port in re.findall(_LOCAL_URL, text))
            del ports[self.usual_port]
            if ports:
                return usual if usual in ports else ports.most_common(1)[0][0]
        return usual

    def proxy_variables(self, api_port: int) -> dict[str, str]:
        """Those by which its own server finds the API. Not every system can lead Node there without them."""
        found = _SETTING.findall(self._config)
        return {name: f"http://127.0.0.1:{{port2}}{path}" for name, port, path in found if int(port) == api_port}


def _front_end(folder: Path, texts: Mapping[Path, str]) -> FrontEnd | None:
    packages, scripts = {}, {}
    with suppress(ValueError, TypeError, AttributeError):
        package = json.loads(texts.get(folder / "package.json", ""))
        packages = {**package.get("dependencies", {}), **package.get("devDependencies", {})}
        scripts = dict(package.get("scripts", {}))
    has_page = any((folder / each / "index.html").exists() for each in ("", "src"))
    if "next" in packages:
        program, plain, serves_pages = "next", "next dev", True
    elif any(folder.glob("vite.config.*")) or ("vite" in packages and has_page):
        program, plain, serves_pages = "vite", "vite", has_page or any(each in packages for each in _RENDERS_PAGES)
    else:
        return None
    own = str(scripts.get("dev", "")).strip()
    is_plain = re.fullmatch(rf"{plain}(?! +(build|preview))( [\w =./:-]*)?", own)
    return FrontEnd(folder, program, shlex.join(own.split()) if is_plain else plain, serves_pages)


def find_front_end(texts: Mapping[Path, str]) -> FrontEnd | None:
    folders = dict.fromkeys(path.parent for path in texts if path.suffix != ".py")
    found = [each for folder in folders if (each := _front_end(folder, texts))]
    return next((each for each in found if each.serves_pages), next(iter(found), None))
