"""Stands in for the programs `sendmail` and `mail` on a stage's PATH, and hands the mail to the stage."""

import getopt
import smtplib
import sys
from email import message_from_bytes
from email.utils import getaddresses


def main(name: str, port: str, *arguments: str) -> None:
    options, recipients = getopt.gnu_getopt(list(arguments), "itvnEs:f:F:o:r:a:A:b:c:B:N:", ["read-envelope-from"])
    given, raw = dict(options), sys.stdin.buffer.read()
    if name in ("mail", "mailx"):
        raw = f"Subject: {given.get('-s', '')}\nContent-Type: text/plain; charset=utf-8\n\n".encode() + raw
    if "-t" in given:
        headers = (each for header in ("to", "cc", "bcc") for each in message_from_bytes(raw).get_all(header, ()))
        recipients += [address for _, address in getaddresses(list(map(str, headers)))]
    with smtplib.SMTP("127.0.0.1", int(port), "stage") as server:
        server.sendmail("app@localhost", recipients, b"\r\n".join(raw.splitlines()))


if __name__ == "__main__":
    main(*sys.argv[1:])
