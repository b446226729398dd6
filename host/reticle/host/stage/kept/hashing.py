"""Hashes passwords as web frameworks do."""

import base64
import hashlib
import re
from functools import lru_cache

import argon2
import bcrypt

_SCHEME = re.compile(
    r"pbkdf2_sha\d+\$\d+\$|pbkdf2:sha\d+:\d+\$|scrypt:\d+:\d+:\d+\$|md5\$|(bcrypt(_sha256)?\$)?\$2[aby]\$\d\d\$"
    r"|(argon2)?\$argon2(id|i|d)\$v=\d+\$m=\d+,t=\d+,p=\d+\$"
)
PLAIN = "plain"
_SALT = "reticlereticlereticlereticle"  # Django would write a hash again whose salt is short.


def _with_salt(scheme: str, password: bytes, salt: str) -> str:
    name, *numbers = scheme.replace("$", ":").split(":")
    if name == "md5":
        return hashlib.md5(salt.encode() + password).hexdigest()
    if name == "scrypt":
        cost, size, lanes = map(int, numbers[:3])
        memory = 132 * cost * size * lanes
        return hashlib.scrypt(password, salt=salt.encode(), n=cost, r=size, p=lanes, maxmem=memory).hex()
    if name == "pbkdf2":
        return hashlib.pbkdf2_hmac(numbers[0], password, salt.encode(), int(numbers[1])).hex()
    made = hashlib.pbkdf2_hmac(name.partition("_")[2], password, salt.encode(), int(numbers[0]))
    return base64.b64encode(made).decode()


def _bcrypt(scheme: str, password: bytes, known: str) -> str:
    lead = scheme[: scheme.index("$2")]
    password = hashlib.sha256(password).hexdigest().encode() if "sha256" in lead else password
    salt = (known or f"{scheme}{_SALT[:21]}.")[len(lead) :][:29]
    return lead + bcrypt.hashpw(password[:72], salt.encode()).decode()


def _argon2(scheme: str, password: bytes, known: str) -> str:
    lead = scheme[: scheme.index("$")]
    given = argon2.extract_parameters((known or f"{scheme}{'A' * 30}${'A' * 43}")[len(lead) :])
    salt = base64.b64decode(known.split("$")[-2] + "==") if known else _SALT.encode()[: 22 if lead else 16]
    numbers = given.time_cost, given.memory_cost, given.parallelism, given.hash_len
    return lead + argon2.low_level.hash_secret(password, salt, *numbers, given.type).decode()


def scheme_of(stored: object) -> str | None:
    """The beginning of a hash, which says how to make another."""
    text = stored.decode(errors="replace") if isinstance(stored, bytes) else stored
    return found[0] if isinstance(text, str) and (found := _SCHEME.match(text)) else None


@lru_cache(maxsize=64)
def hashed(scheme: str, password: str, known: str = "") -> str:
    """With the salt of the `known` hash, if one is given. Empty if the scheme is not what it seemed."""
    try:
        if scheme == PLAIN:
            return password
        if "argon2" in scheme:
            return _argon2(scheme, password.encode(), known)
        if "$2" in scheme and not scheme.startswith("pbkdf2"):
            return _bcrypt(scheme, password.encode(), known)
        salt = known.split("$")[-2] if known else _SALT
        return f"{scheme}{salt}${_with_salt(scheme, password.encode(), salt)}"
    except (ValueError, IndexError, OverflowError, argon2.exceptions.Argon2Error):
        return ""
