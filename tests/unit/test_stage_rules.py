"""The stage's rules for commands, addresses, mail services and migrations."""

import base64
import json
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from reticle.host.mail_services import taken_as_mail
from reticle.host.settings import App
from reticle.host.stage.addresses import Rewriter
from reticle.host.stage.migrations import migrator_for
from reticle.host.stage.network.calls import Call, Calls
from reticle.host.stage.network.protocols import spoken_by_client, spoken_by_server
from reticle.host.stage.network.trust import Trust
from reticle.host.stage.ports import free_ports
from reticle.host.stage.redis_servers import without_login
from reticle.host.stage.resource import Address
from reticle.inject._agent.stage.native import can_reach_out
from reticle.inject._agent.stage.programs import unwatched_in_shell
from reticle.inject._agent.variables import BOOT


@pytest.mark.parametrize(
    ("line", "unwatched"),
    [
        ("python manage.py runserver 0", None),
        ("cd web && DEBUG=1 exec python3.12 -u -X dev app.py 2>&1", None),
        ("uv run flask run >/dev/null", None),
        ("gunicorn app:app", None),
        ("python -c 'print(1 > 0)' -I", None),
        ("PYTHONPATH=src:$PYTHONPATH python app.py", None),
        ("python -I app.py", "python"),
        ("python -W error -uS app.py", "python"),
        ("PYTHONPATH=. python app.py", "PYTHONPATH="),
        ("export RETICLE_DISABLE=1; python app.py", "RETICLE_DISABLE="),
        ("env -i python app.py", "env"),
        ("python app.py\nrm -f db.sqlite3", "rm"),
        ("python dump.py | psql shop", "psql"),
        ("uv run npm start", "npm"),
        ("sh -c 'make seed'", "make"),
        ("./seed.sh", "seed.sh"),
        ("echo > /srv/notes.json", "sh"),
        ("python app.py $(rm notes.json)", "sh"),
    ],
)
def test_a_command_is_sure_to_load_the_agent_only_if_all_of_it_is_python(line, unwatched):
    assert unwatched_in_shell(line, {"PATH": str(Path(sys.executable).parent)}, "/") == unwatched


@pytest.mark.parametrize(
    ("module", "content", "expected"),
    [
        ("driver._core", b"\0PQconnectdb\0", True),
        ("driver._core", b"\0connect\0", True),
        ("maths._core", b"\0connect_points\0", False),
        ("psycopg2._psycopg", b"\0PQconnectdb\0", False),
    ],
)
def test_compiled_code_is_known_by_what_it_links_to(tmp_path, module, content, expected):
    (tmp_path / "core.so").write_bytes(content)
    assert can_reach_out(module, str(tmp_path / "core.so")) == expected


@pytest.mark.parametrize(
    ("data", "protocol"),
    [
        (b"DELETE /bucket/key HTTP/1.1\r\n", "http"),
        (b"CONNECT pay.invalid:443 HTTP/1.1\r\n", "http"),
        (b"PRI * HTTP/2.0\r\n", "unknown"),
        (b"\x16\x03\x01", "tls"),
        (b"\0\0\0\x08\x04\xd2\x16\x2f", "postgres"),
        (b"\0\0\0\x30\0\x03\0\x02user\0", "postgres"),
        (b"*1\r\n$4\r\nPING\r\n", "redis"),
        (b"AMQP\0\0\x09\x01", "AMQP"),
        (b"\x40\0\0\0\x01\0\0\0\0\0\0\0\xdd\x07\0\0", "MongoDB"),
        (b"flush_all\r\n", "unknown"),
    ],
)
def test_a_protocol_is_known_by_its_first_bytes(data, protocol):
    assert spoken_by_client(data) == protocol


def test_a_server_that_speaks_first_is_known_by_its_greeting():
    greetings = (b"220 mail ESMTP\r\n", b"220 (vsFTPd 3)\r\n", b"J\0\0\0\x0a8.0")
    assert list(map(spoken_by_server, greetings)) == ["smtp", "unknown", "MySQL"]


def resp(*words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(each), each.encode()) for each in words)


@pytest.mark.parametrize(
    ("sent", "passed_on"),
    [
        (resp("auth", "secret") + resp("GET", "a"), resp("SELECT", "0") + resp("GET", "a")),
        (resp("AUTH", "ada", "secret"), resp("SELECT", "0")),
        (resp("HELLO", "3", "AUTH", "ada", "secret", "SETNAME", "web"), resp("HELLO", "3", "SETNAME", "web")),
        (resp("GET", "AUTH"), resp("GET", "AUTH")),
    ],
)
def test_the_stages_redis_takes_any_login(sent, passed_on):
    assert without_login(sent) == passed_on


@pytest.mark.parametrize(
    ("entry", "address", "is_trusted"),
    [
        ("localhost:9000", ("127.0.0.1", 9000), True),
        ("http://LOCALHOST:9000/bucket", ("::1", 9000), True),
        ("localhost:9000", ("localhost", 9001), False),
        ("localhost", ("localhost", 9000), False),
        ("127.0.0.1", ("localhost", 9000), False),
        ("pay.invalid", ("pay.invalid", 443), True),
        ("pay.invalid", ("api.pay.invalid", 443), False),
        ("*.pay.invalid", ("api.pay.invalid", 443), True),
        ("*.pay.invalid", ("notpay.invalid", 443), False),
        ("start", ("start", 80), False),
    ],
)
def test_trust_names_one_service(entry, address, is_trusted):
    assert Trust([entry], Path("/shop")).has_host(Address.of(*address)) == is_trusted


def test_the_name_of_a_driver_trusts_its_protocol():
    trust = Trust(["pymysql"], Path("/shop"))
    assert (trust.has_protocol("MySQL"), trust.has_protocol("MongoDB"), trust.has_protocol("unknown")) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("method", "url", "headers", "outcome"),
    [
        ("GET", "https://pay.invalid/rates", {}, "leaves"),
        ("POST", "https://trusted.invalid/charges", {}, "leaves"),
        ("POST", "https://pay.invalid/charges", {}, "stopped"),
        ("PROPPATCH", "https://pay.invalid/", {}, "stopped"),
        ("GET", "https://pay.invalid/feed", {"upgrade": "websocket"}, "stopped"),
        ("POST", "https://o1.ingest.sentry.io/api/1/envelope/", {}, "dropped"),
    ],
)
def test_only_a_read_or_a_trusted_write_leaves(method, url, headers, outcome):
    stopped = []
    calls = Calls(Trust(["trusted.invalid"], Path("/shop")), stopped.append, print)
    call = Call(method, url, headers, Address(url.split("/")[2], 443), by_page=False)
    status = None if calls.may_leave(call) else calls.answer_instead(call, b"").status
    assert (status, len(stopped)) == {"leaves": (None, 0), "stopped": (403, 1), "dropped": (200, 0)}[outcome]


RAW = base64.urlsafe_b64encode(b"To: ada@example.test\r\nSubject: Receipt\r\n\r\nYou paid").decode()
SES = {"authorization": "AWS4-HMAC-SHA256 Credential=dummy/20260101/eu-west-1/ses/aws4_request"}
ADA = "ada@example.test"


@pytest.mark.parametrize(
    ("url", "headers", "body"),
    [
        ("https://api.resend.com/emails", {}, {"from": "a@example.test", "to": [ADA], "subject": "Receipt", "html": "You paid"}),
        ("https://api.postmarkapp.com/email", {}, {"To": f"Ada <{ADA}>", "ReplyTo": "b@example.test", "Subject": "Receipt", "TextBody": "You paid"}),
        ("https://api.sendgrid.com/v3/mail/send", {}, {"personalizations": [{"to": [{"email": ADA}]}], "subject": "Receipt", "content": [{"type": "text/plain", "value": "You paid"}]}),
        ("https://api.mailgun.net/v3/shop/messages", {}, f"to={ADA}&subject=Receipt&text=You+paid"),
        ("https://graph.microsoft.com/v1.0/me/sendMail", {}, {"message": {"subject": "Receipt", "body": {"contentType": "Text", "content": "You paid"}, "toRecipients": [{"emailAddress": {"address": ADA}}]}}),
        ("https://gmail.googleapis.com/gmail/v1/users/me/messages/send?alt=json", {}, {"raw": RAW}),
        ("http://localhost:4566/", SES, f"Action=SendRawEmail&RawMessage.Data={RAW}"),
        ("https://email.invalid/v2/email/outbound-emails", SES, {"Destination": {"ToAddresses": [ADA]}, "Content": {"Simple": {"Subject": {"Data": "Receipt"}, "Body": {"Text": {"Data": "You paid"}}}}}),
    ],
)  # fmt: skip
def test_mail_to_a_service_is_read(url, headers, body):
    mail, _ = taken_as_mail(url, headers, (body if isinstance(body, str) else json.dumps(body)).encode())
    assert (mail.to, mail.subject, mail.bodies) == ([ADA], "Receipt", ["You paid"])


@pytest.mark.parametrize(
    "url",
    ["https://api.resend.com/domains", "https://notresend.com/emails", "https://graph.microsoft.com/v1.0/me/events"],
)
def test_any_other_write_to_it_is_no_mail(url):
    assert taken_as_mail(url, {}, b"{}") is None


def rewritten(text, *, moves_ports=True):
    gateway = SimpleNamespace(own_ports={7000}, speaks={}, port_for=lambda address, _protocol: address.port + 10_000)
    paths = {"/shop": "/copy", "/shop/.venv": "/shop/.venv"}
    return Rewriter(gateway, Trust(["localhost:6390"], Path("/shop")), paths, moves_ports, {"PORT": "7000"}).env_file(
        text
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("MEDIA=/shop/media", "MEDIA=/copy/media"),
        ("DB=sqlite:////shop/db.sqlite3", "DB=sqlite:////copy/db.sqlite3"),
        ("DB=postgresql:///shop", None),
        ("STORE=file:///shop/media", "STORE=file:///copy/media"),
        ("OTHER=/shopping /shop/.venv/bin /srv/shop", None),
        ('export DB="postgresql+psycopg://ada:p%40ss@localhost/shop"', 'export DB="postgresql+psycopg://ada:p%40ss@127.0.0.1:15432/shop"'),
        ("CACHE=redis://[::1]:6380/1", "CACHE=redis://127.0.0.1:16380/1"),
        ("CACHE=redis://localhost:6390/1", None),
        ("EMAIL_HOST = smtp.example.test # ours\nEMAIL_PORT='587'", "EMAIL_HOST = 127.0.0.1 # ours\nEMAIL_PORT=10587"),
        ("API_HOST=localhost\nAPI_PORT=9000", None),
        ("SMTP_PORT=2600", "SMTP_PORT=12600"),
        ("PORT=8000", "PORT=7000"),
        ("PYTHONPATH=.", f"PYTHONPATH={BOOT}:."),
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "from Windows"]
)
def test_a_dotenv_file_leads_to_the_stage(line, expected, save):
    assert rewritten(save(f"{line}\n\n")) == save(f"{expected or line}\n\n")


def test_under_a_supervisor_only_a_mail_servers_name_changes():
    text = "DB=postgres://localhost/shop\nSMTP_HOST=smtp.example.test\nSMTP_PORT=465\n"
    assert rewritten(text, moves_ports=False) == text.replace("smtp.example.test", "localhost")


DJANGO = ["web/manage.py", "web/shop/migrations/0001_initial.py"]


@pytest.mark.parametrize(
    ("app", "files", "command"),
    [
        ({"start": "cd web && uv run manage.py runserver {port} --settings=dev"}, [], "cd web && uv run manage.py migrate --noinput --settings=dev"),
        ({"start": "cd web && MODE=dev poetry run gunicorn -b :{port} wsgi"}, DJANGO, "cd web && MODE=dev poetry run python manage.py migrate --noinput"),
        ({"start": "env/bin/uvicorn api:app --port {port}"}, ["alembic.ini"], "env/bin/python -m alembic upgrade head"),
        ({"start": "python -m flask --app shop run --port {port}"}, ["migrations/alembic.ini"], "python -m flask --app shop db upgrade"),
        ({"start": "python -m flask --app shop run --port {port}"}, ["shop/migrations/alembic.ini"], "python -m flask --app shop db upgrade -d shop/migrations"),
        ({"start": "python app.py {port}"}, ["manage.py"], None),
        ({"start": "python manage.py runserver {port}", "seed": "make seed"}, DJANGO, None),
        ({"start": "python manage.py migrate && python manage.py runserver {port}"}, DJANGO, None),
    ],
)  # fmt: skip
def test_migrations_run_as_the_app_does(app, files, command):
    migrator = migrator_for(App(**app), files)
    assert (migrator and migrator.command) == command


def test_a_stage_gets_no_port_that_is_taken_or_that_the_system_may_hand_out():
    first, second = free_ports(2)
    with ExitStack() as servers:
        taken = {port for port in range(second + 1, second + 4) if listen_on(port, servers)}
        later = free_ports(50)
    assert len({first, second, *later}) == 52 and not taken.intersection(later) and max(later) < 32768


def listen_on(port, servers):
    with suppress(OSError):
        return servers.enter_context(socket.create_server(("127.0.0.1", port)))
