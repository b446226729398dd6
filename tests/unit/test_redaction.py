import time

import pytest
from django.core.signing import TimestampSigner
from itsdangerous import URLSafeTimedSerializer

from reticle.host.engine.row_report import shown_value
from reticle.host.lines.not_yet_run import Unreached
from reticle.host.redaction import MASK, Redactor


@pytest.mark.parametrize(
    "template",
    [
        '{"user":{"Pass-Word":"%s"}}', '{"accessToken":"%s', "a=1&api_key=%s&b=2", "http://ada:%s@localhost/", "/x#id_token=%s",
        "/reset/%s/", "/next?to=%%2Fa%%3Ftoken%%3D%s", "Authorization: Bearer %s", '<input type="hidden" name="csrfmiddlewaretoken" value="%s">',
        "sk_live_%s", "ghp_%s", "eyJ%s.a.b",
        "sk-proj-%s", "sk-ant-api03-%s", "sk-%s", "github_pat_%s", "glpat-%s", "SG.%s.abcdefgh", "hf_%s", "whsec_%s",
        "https://hooks.slack.com/services/T01/B02/%s", "https://discord.com/api/webhooks/123456789012345678/%s",
        "-----BEGIN RSA PRIVATE KEY-----\n%s", "passphrase=%s", "totp_seed=%s", "recoveryCode=%s", "openai_key=%s", "pin=%s",
        '{"name": "smtp_password", "value": "%s"}',
    ],
)  # fmt: skip
def test_a_secret_is_masked(template):
    masked = Redactor().text(template % "s3cr3tvalue0123456789")
    assert MASK in masked and "s3cr3t" not in masked


@pytest.mark.parametrize(
    "text",
    [
        '{"tokens_used":5,"author":"Ada"}', "/reset/done/", "Enter your password", "designer=1&inside=2", "pinned=1&sort_key=a",
        "npm_config_registry", "sk-folding-cube", "this.client.getUserAccountSettingsAsync()",
        "task-1234567890123456789012", '{"name": "site_title", "value": "Shop"}',
    ],
)  # fmt: skip
def test_ordinary_text_is_left(text):
    assert Redactor().text(text) == text


@pytest.mark.parametrize(
    "sign",
    [
        URLSafeTimedSerializer("key").dumps,
        TimestampSigner(key="key", fallback_keys=[]).sign,
        lambda value: TimestampSigner(key="key", fallback_keys=[]).sign(value).replace(":", "%3A"),
    ],
    ids=["itsdangerous", "django", "django, escaped"],
)
def test_a_timed_token_loses_its_signature(sign, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_790_000_000)
    for token in (sign(f"user{number}") for number in range(300)):
        assert token[-20:] not in Redactor().text(f"Open http://localhost/join/{token}."), token


def test_settings_add_and_allow_keys():
    shown = Redactor(keys=["iban", "sid"], allow=["signature", "sid"]).scrub(
        {"userIban": "a", "signature": "b", "sid": "c"}
    )
    assert shown == {"userIban": MASK, "signature": "b", "sid": MASK}


@pytest.mark.parametrize(
    ("row", "column", "shown"),
    [
        ({"totp_seed": "JBSWY3DP"}, "totp_seed", MASK),
        ({"name": "smtp_password", "value": "hunter2"}, "value", MASK),
        ({"option_name": "MAIL.API_KEY", "option_value": "hunter2"}, "option_value", MASK),
        ({"name": "smtp_password", "value": "hunter2"}, "name", '"smtp_password"'),
        ({"name": "smtp_host", "value": "mail"}, "value", '"mail"'),
        ({"name": "How to pick a password", "content": "Long"}, "content", '"Long"'),
    ],
)
def test_a_row_shows_no_secret(row, column, shown):
    assert shown_value("settings", column, row, Redactor()) == shown


def test_masking_comes_before_the_cut():
    assert "s3" not in Redactor().quote('{"a":1,"password":"s3cr3t"}', limit=22)


def knowing(*secrets, typed=False):
    redactor = Redactor()
    for secret in secrets:
        redactor.learn(secret, typed=typed)
    return redactor


def test_no_secret_is_forgotten():
    secrets = ["the-longest-and-the-first-1", *(f"{number:04}-pin" for number in range(2000))]
    redactor = knowing(*secrets)
    assert {redactor.text(secret) for secret in secrets} == {MASK}
    assert redactor.text("2000-pin") == "2000-pin"


@pytest.mark.parametrize(
    ("text", "shown"),
    [("Welcome-9x!", f"{MASK}!"), ("got Welcome-9", f"got {MASK}"), ("Welc…", MASK), ("Welcome home", "Welcome home")],
)
def test_the_beginning_of_a_typed_secret_is_masked_unless_it_is_a_word(text, shown):
    assert knowing("Welcome-9x", typed=True).text(text) == shown


def test_secrets_that_overlap_leave_nothing():
    assert knowing("abc123", "123xyz").text("abc123xyz") == MASK


@pytest.mark.parametrize("secret", ["1234", "e1234", "button", "unknown", "verified", "REDACTED"])
def test_masking_leaves_our_own_words(secret):
    own = {"verified": "unknown", "ref": "e1234", "tree": f'- button "Go" (ref=e1234) [value="{MASK}"]'}
    assert knowing(secret).scrub(own | {"text": f"is {secret}"}) == own | {"text": f"is {MASK}"}


def test_a_function_named_for_a_secret_keeps_its_line_of_code():
    told = str(Unreached("web.py", "reset_password", [7], 3, "project_id = find(link)"))
    assert Redactor().text(told).endswith("project_id = find(link)")
