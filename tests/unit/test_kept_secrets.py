import json
import os
import tomllib

import pytest

from reticle._project import Project
from reticle.host.cli.clients import Writer
from reticle.host.cli.passed_variables import drop_unset
from reticle.host.flows.kept_secrets import KeptSecrets

NAME = "RETICLE_SECRET_PASSWORD"


@pytest.fixture
def store(tmp_path):
    return KeptSecrets(Project(tmp_path))


@pytest.mark.parametrize(
    ("env", "dotenv", "value"),
    [
        ({}, "", "kept"),
        ({NAME: ""}, f"{NAME}=", "kept"),
        ({}, f"\ufeff{NAME}='in file'\r\nOTHER=1", "in file"),
        ({NAME: "set"}, f"{NAME}=in-file", "set"),
    ],
)
def test_a_variable_that_is_set_wins(store, tmp_path, env, dotenv, value):
    store.keep({NAME: "kept"})
    (tmp_path / ".env").write_bytes(dotenv.encode())
    assert store.variables(env) == {NAME: value}


def test_only_its_owner_and_its_project_can_read_a_secret(store, tmp_path):
    store.keep({NAME: "kept"})
    assert store.path.stat().st_mode & 0o777 == 0o600 and not store.path.is_relative_to(tmp_path)
    assert KeptSecrets(Project(tmp_path / "other")).load() == {}


@pytest.mark.parametrize("content", ["", "[]", '{"secrets": 1}', '{"secrets": {"PATH": "x", "RETICLE_SECRET_A": 1}}'])
def test_a_damaged_file_holds_nothing(store, content):
    store.keep({NAME: "kept"})
    store.path.write_text(content)
    assert store.load() == {}


def test_a_later_recording_takes_no_other_flows_name(store):
    store.keep({NAME: "right"})
    assert store.free_names({NAME: "right"}) == {}
    assert store.free_names({NAME: "wrong", f"{NAME}_2": "third"}) == {NAME: f"{NAME}_3"}


def test_codex_and_gemini_are_told_which_variables_to_pass(tmp_path, monkeypatch):
    (tmp_path / ".reticle" / "flows").mkdir(parents=True)
    (tmp_path / ".reticle" / "flows" / "pay.json").write_text('"{{env.RETICLE_SECRET_PIN}}"')
    (tmp_path / ".reticle" / "config.toml").write_text('[app]\ndatabase = "${OWN_URL}"')
    for client in ("codex", "gemini"):
        Writer(tmp_path, dry_run=False).server(client)
    codex = tomllib.loads((tmp_path / ".codex/config.toml").read_text())["mcp_servers"]["reticle"]["env_vars"]
    gemini = json.loads((tmp_path / ".gemini/settings.json").read_text())["mcpServers"]["reticle"]["env"]
    assert {"DATABASE_URL", "PGPASSWORD", "OWN_URL", "RETICLE_SECRET_PIN"} < set(codex)
    assert gemini == {name: f"${name}" for name in codex}
    for name, value in {"DATABASE_URL": "$DATABASE_URL", "PGPASSWORD": "", "OWN_URL": "set"}.items():
        monkeypatch.setenv(name, value)
    drop_unset(Project(tmp_path))
    assert [os.environ.get(name) for name in ("DATABASE_URL", "PGPASSWORD", "OWN_URL")] == [None, None, "set"]
