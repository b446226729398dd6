"""Logs in to the server as the app's user."""

import base64
import hashlib
import hmac
import secrets
import socket
import ssl
import stringprep
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from reticle.host.stage.postgres.relay import wire

ANSWER_SECONDS = 10
_OK, _CLEARTEXT, _MD5, _SASL, _SASL_CONTINUE, _SASL_FINAL = 0, 3, 5, 10, 11, 12
_NOT_IN_HBA = "28000"
ASK_FOR_PASSWORD = wire.message(b"R", _CLEARTEXT.to_bytes(4))


def _prepared(password: str) -> bytes:
    """SASLprep, RFC 4013. PostgreSQL takes a password as it is if that fails."""
    mapped = "".join(" " if stringprep.in_table_c12(each) else each for each in password)
    normal = unicodedata.normalize("NFKC", "".join(each for each in mapped if not stringprep.in_table_b1(each)))
    is_allowed = normal.isprintable() and not any(map(stringprep.in_table_a1, normal))
    return wire.encode(normal if normal and is_allowed else password)


@lru_cache(maxsize=32)
def _salted(password: str, salt: str, rounds: int) -> bytes:
    """Kept, because it takes milliseconds and many apps connect for each request."""
    return hashlib.pbkdf2_hmac("sha256", _prepared(password), base64.b64decode(salt), rounds)


def _scram_proof(password: str, first: str, challenge: str) -> tuple[bytes, bytes]:
    """RFC 5802. Returns our last message, and the one that the server must answer with."""
    given = dict(each.split("=", 1) for each in challenge.split(","))
    salted, final = _salted(password, given["s"], int(given["i"])), f"c=biws,r={given['r']}"
    signed, key = f"{first},{challenge},{final}".encode(), hmac.digest(salted, b"Client Key", "sha256")
    signature = hmac.digest(hashlib.sha256(key).digest(), signed, "sha256")
    proof = bytes(left ^ right for left, right in zip(key, signature, strict=True))
    answer = hmac.digest(hmac.digest(salted, b"Server Key", "sha256"), signed, "sha256")
    return f"{final},p=".encode() + base64.b64encode(proof), b"v=" + base64.b64encode(answer)


def _md5(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).hexdigest().encode()


def _authenticate(server: socket.socket, user: str, password: Callable[[], str]) -> list[tuple[bytes, bytes]]:
    """Returns what the client is to hear, which ends with an error or with ReadyForQuery."""
    heard, first, expected = list[tuple[bytes, bytes]](), f"n=,r={secrets.token_hex(18)}", b""
    while not heard or heard[-1][0] not in b"EZ":
        kind, body = wire.read_message(server)
        method, reply = int.from_bytes(body[:4]) if kind == b"R" else _OK, b""
        if method == _OK:
            heard.append((kind, body))
        elif method == _CLEARTEXT:
            reply = wire.encode(password()) + b"\0"
        elif method == _MD5:
            reply = b"md5" + _md5(_md5(wire.encode(password() + user)) + body[4:8]) + b"\0"
        elif method == _SASL and b"SCRAM-SHA-256" in body[4:].split(b"\0"):
            reply = b"SCRAM-SHA-256\0" + (len(first) + 3).to_bytes(4) + f"n,,{first}".encode()
        elif method == _SASL_CONTINUE:
            reply, expected = _scram_proof(password(), first, body[4:].decode())
        elif method != _SASL_FINAL:
            problem = "The PostgreSQL server asks for a kind of login, such as Kerberos, that a stage cannot pass on."
            raise wire.RejectedError(problem, "Let this user log in with a password.")
        elif body[4:] != expected:
            raise wire.RejectedError("The PostgreSQL server did not prove that it knows the password.")
        if reply:
            server.sendall(wire.message(b"p", reply))
    return heard


def _encrypted(server: socket.socket, host: str) -> socket.socket | None:
    """As with `sslmode=prefer`, the certificate is not checked."""
    server.sendall(wire.message(b"", wire.SSL_REQUEST))
    if wire.read_exactly(server, 1) != b"S":
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context.wrap_socket(server, server_hostname=host)


def log_in(
    host: str, port: int, parameters: dict[str, str], version: bytes, password: Callable[[], str]
) -> tuple[socket.socket, list[tuple[bytes, bytes]]]:
    """TLS is used to reach another machine, and on this one only if the server insists."""

    def attempt(wants_tls: bool) -> tuple[socket.socket, list[tuple[bytes, bytes]]]:
        server = wire.connect(host, port, ANSWER_SECONDS)
        try:
            server = (wants_tls and _encrypted(server, host)) or server
            server.sendall(wire.startup(parameters, version))
            return server, _authenticate(server, parameters["user"], password)
        except BaseException:
            server.close()
            raise

    is_remote = bool(port) and host != "localhost"
    server, heard = attempt(is_remote)
    if port and heard[-1][0] == b"E" and wire.fields_of(heard[-1][1]).get("C") == _NOT_IN_HBA:
        server.close()
        return attempt(not is_remote)
    return server, heard
