"""Compiled code connects and opens databases unseen by the agent. With no fence, it is known by what it links to."""

import mmap
import re
from pathlib import Path

_REACHES_OUT = re.compile(
    rb"\0_?(connect|WSAConnect|PQconnect\w+|curl_\w+_perform|mysql_real_connect|SQLDriverConnectW?|sqlite3_open\w*"
    rb"|AdbcLoadDriver|mdb_env_open|leveldb_open|rocksdb_open)\0"
)
# The agent leads the first line's to the stage. The others bundle a library that can connect, and do not use that.
_KNOWN = frozenset(
    """psycopg psycopg2 psycopg_binary psycopg_c
    cryptography lxml PIL pydantic_core watchfiles""".split()
)
_LIBRARY_FILE = re.compile(r"(lib)?(pq|curl|mysqlclient|mariadb|odbc|sqlite3|hiredis|rdkafka|zmq)\b")


def can_reach_out(module: str, file: str) -> bool:
    if module.partition(".")[0] in _KNOWN:
        return False
    with Path(file).open("rb") as binary, mmap.mmap(binary.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return bool(_REACHES_OUT.search(data))


def is_client_library(name: str) -> bool:
    """Of one that is loaded through ctypes."""
    return bool(_LIBRARY_FILE.match(Path(name).name))
