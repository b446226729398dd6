"""JavaScript's regular expressions, without flags. `regex` runs them, because it can give up on a runaway match."""

import regex

_SECONDS = 0.25
_SPACES = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_ESCAPE = r"\\(?:k<\w+>|c[A-Za-z]|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|.)"
_TOKEN = regex.compile(
    rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|(?:\{{\d+,?\d*\}}|[*+?])\+?|\((?:\?(?:[:=!]|<[=!]?)?)?|.", regex.S
)
_IN_CLASS = regex.compile(rf"{_ESCAPE}|.", regex.S)
_SPELT_OTHERWISE = {
    "$": r"\Z", ".": r"[^\n\r\u2028\u2029]", "{": r"\{", "[]": "(?!)", "[^]": r"[\s\S]",
    r"\s": f"[{_SPACES}]", r"\S": f"[^{_SPACES}]",
}  # fmt: skip


def _escape(token: str) -> str:
    letter = token[1]
    if letter == "c" and len(token) == 3:
        return f"\\x{ord(token[2]) % 32:02x}"
    if letter == "k" and len(token) > 2:
        return f"(?P={token[3:-1]})"
    # JavaScript reads any other escaped letter as itself.
    return token if len(token) > 2 or letter in "bBdDfnrSstvwW" or not letter.isalpha() else letter


def _member(token: str) -> str:
    return {r"\s": _SPACES, "[": r"\["}.get(token) or (_escape(token) if token[1:] else token)


def _translated(token: str) -> str:
    if token in _SPELT_OTHERWISE:
        return _SPELT_OTHERWISE[token]
    if token == "(?" or (token[1:] and token[0] in "{*+?" and token.endswith("+")):
        raise ValueError(f"JavaScript has no `{token}` of this kind")
    if token[1:] and token[0] == "[":
        return f"[{''.join(map(_member, _IN_CLASS.findall(token[1:-1])))}]"
    return _escape(token) if token[1:] and token[0] == "\\" else token


def compiled(pattern: str) -> "regex.Pattern[str]":
    """Raises ValueError."""
    try:
        return regex.compile("".join(map(_translated, _TOKEN.findall(pattern))), regex.ASCII | regex.V0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is not a regular expression ({getattr(error, 'msg', 'too large')})") from None


def is_found(pattern: str, text: str) -> bool | None:
    """None if the search takes too long."""
    try:
        return bool(compiled(pattern).search(text, timeout=_SECONDS))
    except TimeoutError:
        return None
