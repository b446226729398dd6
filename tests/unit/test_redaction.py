import pytest

from reticle.host.redaction import MASK, Redactor


@pytest.mark.parametrize(
    "template",
    [
        '{"user":{"Pass-Word":"%s"}}', '{"accessToken":"%s', "a=1&api_key=%s&b=2", "http://ada:%s@localhost/", "/x#id_token=%s",
        "/reset/%s/", "/next?to=%%2Fa%%3Ftoken%%3D%s", "Authorization: Bearer %s", '<input type="hidden" name="csrfmiddlewaretoken" value="%s">',
        "sk_live_%s", "ghp_%s", "eyJ%s.a.b",
    ],
)  # fmt: skip
def test_a_secret_is_masked(template):
    masked = Redactor().text(template % "s3cr3tvalue0123456789")
    assert MASK in masked and "s3cr3t" not in masked


@pytest.mark.parametrize(
    "text", ['{"tokens_used":5,"author":"Ada"}', "/reset/done/", "Enter your password", "designer=1&inside=2"]
)
def test_ordinary_text_is_left(text):
    assert Redactor().text(text) == text


def test_settings_add_and_allow_keys():
    shown = Redactor(keys=["iban", "sid"], allow=["signature", "sid"]).scrub(
        {"userIban": "a", "signature": "b", "sid": "c"}
    )
    assert shown == {"userIban": MASK, "signature": "b", "sid": MASK}


def test_masking_comes_before_the_cut():
    assert "s3" not in Redactor().quote('{"a":1,"password":"s3cr3t"}', limit=22)
