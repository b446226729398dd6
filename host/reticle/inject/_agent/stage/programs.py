"""Tells whether a command is sure to load the agent. With no fence, only such a command may run."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?", re.IGNORECASE)
_SKIPS_SITE = re.compile(r"-[bBdiOPqsuvx]*[EIS].*")
OURS = "# A program of Reticle's stage"
"""The second line of a script that stands in for another program."""
_RUNNERS = ("uv", "poetry", "pdm", "pipenv", "hatch")
_HARMLESS = ("cd", "echo", "sleep", "true", "set", "export")
_SEPARATORS = ("&&", "||", ";", "|", "&", "(", ")")
_OUR_VARIABLE = re.compile(r"(PYTHONPATH=(?!.*\$\{?PYTHONPATH)|RETICLE_\w+=)")
_ASSIGNMENT = re.compile(r"\w+=")
_HARMLESS_REDIRECTION = re.compile(r"\d?>&\d|[\d&]?>+ */dev/null\b")


def _skips_site(options: Sequence[str]) -> bool:
    words = iter(options)
    for word in words:
        if not word.startswith("-") or word[:2] in ("-c", "-m"):
            break
        if _SKIPS_SITE.fullmatch(word):
            return True
        if word in ("-W", "-X"):
            next(words, None)
    return False


def _is_python_script(program: str, env: Mapping[str, str], cwd: str) -> bool:
    has_folder = bool(os.path.dirname(program))
    found = shutil.which(os.path.join(cwd, program) if has_folder else program, path=env.get("PATH"))
    if not found:
        return False
    # The launchers of pyenv and of Windows do not say what they start, but a Python lies beside them.
    if (folder := Path(found).parent).name in ("shims", "Scripts"):
        return any(folder.glob("python*"))
    with Path(found).open("rb") as script:
        first, second = (script.readline(1000).decode(errors="replace") for _ in range(2))
    if second.startswith(OURS):
        return True
    # pip writes the second form where the interpreter's path is too long for the first.
    words = (second if second.startswith("'''exec'") else first.removeprefix("#!") * first.startswith("#!")).split()
    places = [at for at, word in enumerate(words) if _PYTHON.fullmatch(Path(word.strip("'\"")).name)]
    return bool(places) and not _skips_site(words[places[0] + 1 :])


def unwatched_program(words: Sequence[str], env: Mapping[str, str], cwd: str) -> str | None:
    """The name of the program that would run without the agent, if any."""
    while words and (words[0] in ("exec", "env", "export") or _ASSIGNMENT.match(words[0])):
        if _OUR_VARIABLE.match(words[0]):
            return words[0].partition("=")[0] + "="
        words = words[1:]
    if not words or words[0] in _HARMLESS:
        return None
    name = Path(words[0]).name
    if name in _RUNNERS and list(words[1:2]) == ["run"]:
        rest = [word for word in words[2:] if word not in ("--", "--frozen", "--locked", "--no-sync")]
        return None if rest and rest[0].endswith(".py") else unwatched_program(rest, env, cwd)
    if name in ("sh", "bash", "dash", "zsh") and list(words[1:2]) == ["-c"] and words[2:]:
        return unwatched_in_shell(words[2], env, cwd)
    if _PYTHON.fullmatch(name):
        return name if _skips_site(words[1:]) else None
    return "env" if name.startswith("-") else None if _is_python_script(words[0], env, cwd) else name


def unwatched_in_shell(line: str, env: Mapping[str, str], cwd: str) -> str | None:
    """The shell itself counts if it would write a file, or make up a command."""
    lexer = shlex.shlex(_HARMLESS_REDIRECTION.sub(" ", line), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    lexer.escape = "" if os.name == "nt" else lexer.escape
    try:
        tokens = list(lexer)
    except ValueError:
        return "sh"
    if re.search(r"`|\$\(", line) or any(re.fullmatch(r"[&|<]*>[>&|(]*|<\(", each) for each in tokens):
        return "sh"
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token.strip("\n") not in ("", *_SEPARATORS) or not token:
            words.append(token)
            continue
        if name := unwatched_program(words, env, cwd):
            return name
        cwd, words = os.path.join(cwd, words[1]) if words[:1] == ["cd"] and words[1:] else cwd, []
    return None
