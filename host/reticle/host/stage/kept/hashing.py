"""Hashes passwords as web frameworks do. The project's Python runs this file, since that has the app's libraries.

It reads a list of `[scheme, password, hash]`. It answers whether each hash fits, or makes one where none is given.
"""

import base64
import hashlib
import json
import sys
from importlib import import_module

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
    bcrypt, lead = import_module("bcrypt"), scheme[: scheme.index("$2")]
    password = hashlib.sha256(password).hexdigest().encode() if "sha256" in lead else password
    salt = (known or f"{scheme}{_SALT[:21]}.")[len(lead) :][:29]
    return lead + str(bcrypt.hashpw(password[:72], salt.encode()).decode())


def _argon2(scheme: str, password: bytes, known: str) -> str:
    argon2, lead = import_module("argon2"), scheme[: scheme.index("$")]
    given = argon2.extract_parameters((known or f"{scheme}{'A' * 30}${'A' * 43}")[len(lead) :])
    salt = base64.b64decode(known.split("$")[-2] + "==") if known else _SALT.encode()[: 22 if lead else 16]
    numbers = given.time_cost, given.memory_cost, given.parallelism, given.hash_len
    return lead + str(argon2.low_level.hash_secret(password, salt, *numbers, given.type).decode())


def _hashed(scheme: str, password: str, known: str) -> str:
    if scheme == "plain":
        return password
    if "argon2" in scheme:
        return _argon2(scheme, password.encode(), known)
    if "$2" in scheme and not scheme.startswith("pbkdf2"):
        return _bcrypt(scheme, password.encode(), known)
    salt = known.split("$")[-2] if known else _SALT
    return f"{scheme}{salt}${_with_salt(scheme, password.encode(), salt)}"


def _answer(scheme: str, password: str, known: str) -> "str | bool | None":
    try:
        made = _hashed(scheme, password, known)
    except Exception:  # The library is missing, or the scheme is not what it seemed.
        return None
    return made == known if known else made


if __name__ == "__main__":
    json.dump([_answer(*each) for each in json.load(sys.stdin)], sys.stdout)
