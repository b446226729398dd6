"""Finds the dev server of Vite, Next.js, SvelteKit or React Router, and the address at which it expects its API."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass

from reticle.host.cli.detect.node_package import NodePackage, text_of

_LOCAL_URL = r"https?://(?:localhost|127\.0\.0\.1):(\d{2,5})\b"
_SETTING = re.compile(rf"""\benv\.(\w+) *(?:\|\||\?\?) *["'`]{_LOCAL_URL}([^"'`$]*)""")
_OWN_OPTIONS = re.compile(r" +(?:(?:--port|-p|--host(?:name)?|-H|--open)\b(?:[ =](?!-)\S+)?|--strictPort)")
_RENDERS_PAGES = ("@sveltejs/kit", "@react-router/dev", "@remix-run/dev", "@tanstack/react-start")


@dataclass(frozen=True)
class FrontEnd:
    package: NodePackage
    program: str
    script: str
    """The package's own command for it."""
    serves_pages: bool
    """Else it serves only the scripts of another server's pages."""

    @property
    def has_server(self) -> bool:
        """Its dev server runs the app's own code."""
        return self.program == "next" or not self.package.packages.isdisjoint(_RENDERS_PAGES)

    @property
    def _config(self) -> str:
        files = self.package.folder.glob(f"{'next' if self.program == 'next' else 'vite'}.config.*")
        return "\n".join(map(text_of, sorted(files)))

    @property
    def command(self) -> str:
        return self.package.run(f"{_OWN_OPTIONS.sub('', self.script)} --port {{port}}")

    @property
    def usual_port(self) -> int:
        found = re.search(r"(?:--port|-p)[ =](\d+)", self.script) or re.search(
            r"(?s)\bserver *:.*?\bport *: *(\d+)", self._config
        )
        return int(found[1]) if found else 3000 if self.program == "next" else 5173

    def install_command(self) -> str | None:
        """None if its packages are there."""
        return self.package.install_command(self.program)

    def api_port(self, usual: int) -> int:
        files = (self.package.folder / f".env{each}" for each in ("", ".local", ".development"))
        for texts in ([self._config, *map(text_of, files)], self.package.sources):
            ports = Counter(int(port) for text in texts for port in re.findall(_LOCAL_URL, text))
            del ports[self.usual_port]
            if ports:
                return usual if usual in ports else ports.most_common(1)[0][0]
        return usual

    def proxy_variables(self, api_port: int) -> dict[str, str]:
        """Those by which its own server finds the API. Not every system can lead Node there without them."""
        found = _SETTING.findall(self._config)
        return {name: f"http://127.0.0.1:{{port2}}{path}" for name, port, path in found if int(port) == api_port}


def _front_end(package: NodePackage) -> FrontEnd | None:
    folder, packages = package.folder, package.packages
    has_page = any((folder / each / "index.html").exists() for each in ("", "src"))
    if "next" in packages:
        program, plain, serves_pages = "next", "next dev", True
    elif "@react-router/dev" in packages:
        program, plain, serves_pages = "react-router", "react-router dev", True
    elif any(folder.glob("vite.config.*")) or ("vite" in packages and has_page):
        program, plain, serves_pages = "vite", "vite", has_page or any(each in packages for each in _RENDERS_PAGES)
    else:
        return None
    own = package.scripts.get("dev", "")
    is_plain = re.fullmatch(rf"{plain}(?! +(build|preview))( [\w =./:-]*)?", own)
    return FrontEnd(package, program, shlex.join(own.split()) if is_plain else plain, serves_pages)


def find_front_end(packages: list[NodePackage]) -> FrontEnd | None:
    found = list(filter(None, map(_front_end, packages)))
    return next((each for each in found if each.serves_pages), next(iter(found), None))
