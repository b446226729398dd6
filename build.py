#!/usr/bin/env python3
"""Set up, try, test and package Reticle. It needs Python 3.11+ and Node 20+, and installs the rest."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import venv
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
SCRIPTS = ROOT / "bootstrap_js"
PROBE = ROOT / "inpage_py"
ASSETS = ROOT / "host" / "reticle" / "_assets"
WORK = ROOT / ".build"
MICROPIP = "micropip==0.11.1"
PYODIDE_BUILD = "pyodide-build==0.39.2"
PYODIDE_PYTHON = "3.14"
HEADLESS_SHELL = "chromium-headless-shell"
"""Chromium without a window's own parts. It needs less processor time, so the tests of the server side use it."""
COMPILER = "RETICLE_BUILD_COMPILER"
"""Tells the packaging hook where pyodide-build is."""


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> None:
    # On Windows, `which` tries `.exe` and `.cmd` only for a name with no folder.
    folder, name = os.path.split(command[0])
    program = shutil.which(name, path=folder or None)
    if program is None:
        sys.exit(f"{command[0]} was not found. Install it and run this again (Node 20+ brings npm).")
    if status := subprocess.call([program, *map(str, command[1:])], cwd=cwd, env={**os.environ, **(env or {})}):
        print(f"Failed: {' '.join(map(str, command))}", file=sys.stderr)
        sys.exit(status)


def digest(files: Iterable[Path]) -> str:
    contents = (file.relative_to(ROOT).as_posix().encode() + file.read_bytes() for file in sorted(files))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


def once(stamp: Path, inputs: Iterable[Path], what: str, step: Callable[[], None]) -> None:
    """Run a step, unless its stamp says that it has run on these very inputs."""
    wanted = digest(inputs)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"{what}...", file=sys.stderr)
        step()
        stamp.write_text(wanted)


def install_npm(folder: Path) -> None:
    def install() -> None:
        run("npm", "ci", "--no-audit", "--no-fund", "--loglevel=error", cwd=folder)

    lock = folder / "package-lock.json"
    once(folder / "node_modules" / ".stamp", [lock], f"Installing npm packages for {folder.name}", install)


def asset_sources() -> list[Path]:
    folders = [each for each in SCRIPTS.iterdir() if each.is_dir() and each.name != "node_modules"]
    scripts = [*SCRIPTS.glob("*"), *(file for folder in folders for file in folder.rglob("*"))]
    return [file for file in scripts if file.is_file()] + list((PROBE / "reticle_probe").rglob("*.py"))


def write_notices() -> None:
    """For all that the wheel bundles."""
    with zipfile.ZipFile(next(WORK.glob("micropip-*.whl"))) as micropip:
        mozilla = micropip.read(
            next(name for name in micropip.namelist() if name.endswith("info/licenses/LICENSE"))
        ).decode()
    notices = {"Pyodide and micropip, unmodified (source: https://github.com/pyodide)": mozilla}
    python = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    summary = "Copyright (c) Python Software Foundation. See https://docs.python.org/3/license.html"
    notices["CPython, as part of Pyodide"] = python.read_text(encoding="utf-8") if python.exists() else summary
    for name in ("trace-mapping", "sourcemap-codec", "resolve-uri"):
        notices[f"@jridgewell/{name}"] = (SCRIPTS / "node_modules/@jridgewell" / name / "LICENSE").read_text("utf-8")
    text = "\n\n".join(f"===== {name} =====\n\n{terms}" for name, terms in notices.items())
    (ASSETS / "THIRD_PARTY_NOTICES.txt").write_text(text, encoding="utf-8")


def build_assets(python: str | Path = PYTHON, pip: str | Path = PYTHON) -> None:
    """Bundle the page's scripts and snapshot the probe. The packaging hook calls this too."""

    def bundle() -> None:
        install_npm(SCRIPTS)
        download = ["download", "-q", "--no-deps", "--only-binary=:all:", f"--python-version={PYODIDE_PYTHON}"]
        if not list(WORK.glob("micropip-*.whl")):
            run(pip, "-m", "pip", "--disable-pip-version-check", *download, "-d", WORK, MICROPIP)
        with tempfile.TemporaryDirectory() as scratch:
            run(python, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch, cwd=PROBE, env={"HATCH_QUIET": "1"})
            library = Path(shutil.copy(SCRIPTS / "node_modules" / "pyodide" / "python_stdlib.zip", scratch))
            if compiler := os.environ.get(COMPILER):
                for archive in (library, next(Path(scratch).glob("*.whl"))):
                    run(compiler, "py-compile", "--silent", archive)
            parts = [next(Path(scratch).glob("*.whl")), next(WORK.glob("micropip-*.whl")), library]
            shutil.rmtree(ASSETS, ignore_errors=True)
            run("node", SCRIPTS / "tools" / "bundle.js", ASSETS, digest(asset_sources()), *parts)
        write_notices()

    once(ASSETS / "build-id", asset_sources(), "Building the probe", bundle)


def install_python() -> None:
    pip: list[str | Path] = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-deps"]
    run(*pip, "-r", "requirements.lock")
    run(*pip, "--no-build-isolation", "-e", ".")


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def install_debian(*packages: str) -> bool:
    if not (is_root() and shutil.which("apt-get")):
        return False
    print(f"Installing {', '.join(packages)}...", file=sys.stderr)
    run("apt-get", "update", "-qq")
    quiet = ["-y", "-qq", "--no-install-recommends", "-o=Dpkg::Use-Pty=0"]
    run("apt-get", "install", *quiet, *packages, env={"DEBIAN_FRONTEND": "noninteractive"})
    return True


def install_conda(folder: Path, *packages: str) -> bool:
    """From conda-forge, into an environment of their own."""
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        run(conda, "create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge", *packages)
    return bool(conda)


def is_debian() -> bool:
    return Path("/etc/os-release").exists() and "ID=debian" in Path("/etc/os-release").read_text()


def install_browser() -> None:
    if subprocess.call([PYTHON, "-m", "reticle.host.browser.executable"]) == 0:
        return
    if not (is_debian() and install_debian("chromium", "fonts-liberation")):
        run(PYTHON, "-m", "playwright", "install", "--no-shell", "chromium")


def make_environment(folder: Path) -> Path:
    """Returns its Python. It is a link, as with `python -m venv`: a copy of uv's cannot find its library on macOS."""
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return folder / PYTHON.relative_to(VENV)


def set_up_python() -> None:
    if not (VENV / "pyvenv.cfg").exists():
        make_environment(VENV)
    once(
        VENV / ".stamp",
        [ROOT / "requirements.lock", ROOT / "pyproject.toml"],
        "Installing Python packages",
        install_python,
    )


def compile_python() -> None:
    """As an install does. Where PYTHONDONTWRITEBYTECODE is set, every process would compile the host anew."""
    run(PYTHON, "-m", "compileall", "-q", "host")


def demo(_arguments: list[str]) -> None:
    run(PYTHON, "-m", "tests.demo")


def test(arguments: list[str]) -> None:
    install_npm(ROOT / "tests" / "apps")
    if not arguments and is_debian() and not shutil.which(HEADLESS_SHELL):
        install_debian(HEADLESS_SHELL)
    is_whole = arguments in ([], ["--quick"])
    # By default the modules with the fewest tests come last. Those are the slowest, and would leave a worker idle.
    # A third worker uses the time in which two both wait, on a machine with two cores.
    in_parallel = ["-q", "-n", "3", "--dist", "loadgroup", "--no-loadscope-reorder"]
    run(PYTHON, "-m", "pytest", *arguments, *(in_parallel * is_whole))


def protocol(arguments: list[str]) -> None:
    run(PYTHON, ROOT / "host" / "generate_protocol.py", *arguments)


def check(_arguments: list[str]) -> None:
    protocol(["--check"])
    install_npm(SCRIPTS)
    tools = SCRIPTS / "node_modules" / ".bin"
    run(BIN / "ruff", "check")
    run(BIN / "ruff", "format", "--check")
    run(BIN / "mypy")
    run(BIN / "lint-imports", env={"PYTHONPATH": str(PROBE)})
    run(tools / "oxlint", "--deny-warnings", "-c", SCRIPTS / ".oxlintrc.json", "bootstrap_js", "tests")
    run(tools / "tsc", "-p", SCRIPTS)


def bench(arguments: list[str]) -> None:
    install_npm(ROOT / "tests" / "apps")
    run(PYTHON, "-m", "tests.bench", *arguments)


def pyodide_python() -> Path:
    """An environment of Pyodide's own minor version. Any other writes bytecode that it cannot import."""
    folder = WORK / f"python{PYODIDE_PYTHON}"
    if not folder.exists():
        if shutil.which(f"python{PYODIDE_PYTHON}"):
            run(f"python{PYODIDE_PYTHON}", "-m", "venv", folder)
        elif not install_conda(folder, f"python={PYODIDE_PYTHON}", "pip"):
            if not shutil.which("uv"):
                sys.exit(f"This needs Python {PYODIDE_PYTHON}. Install it, or uv or micromamba, and run this again.")
            run("uv", "venv", "--seed", "--python", PYODIDE_PYTHON, folder)
    return next(folder.glob("bin/python" if os.name != "nt" else "**/python.exe"))


def dist(arguments: list[str]) -> None:
    output, python = Path(arguments[0] if arguments else ROOT / "dist").resolve(), pyodide_python()
    run(python, "-m", "pip", "install", "-q", "--disable-pip-version-check", PYODIDE_BUILD)
    compiler = next(python.parent.glob("pyodide" if os.name != "nt" else "**/pyodide.exe"))
    with tempfile.TemporaryDirectory() as scratch:
        run(PYTHON, "-m", "hatchling", "build", "-t", "sdist", "-d", scratch)
        # The wheel is made from the sdist, which shows that to be whole and leaves this checkout as it is.
        sdist = next(Path(scratch).glob("*.tar.gz"))
        with tarfile.open(sdist) as archive:
            archive.extractall(scratch, filter="data")
        source = Path(scratch, sdist.name.removesuffix(".tar.gz"))
        run(PYTHON, "-m", "hatchling", "build", "-t", "wheel", "-d", output, cwd=source, env={COMPILER: str(compiler)})
        shutil.copy(sdist, output)


COMMANDS = {command.__name__: command for command in (demo, test, check, protocol, bench, dist)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", choices=COMMANDS, help="without one, only set up")
    parser.add_argument(
        "arguments", nargs=argparse.REMAINDER, help="for pytest or the benchmark, or the folder for dist"
    )
    options = parser.parse_args()
    set_up_python()
    if options.command != "protocol":  # The probe may not build until this has run.
        build_assets()
        compile_python()
        install_browser()
    if options.command:
        COMMANDS[options.command](options.arguments)


if __name__ == "__main__":
    main()
