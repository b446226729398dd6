import json

import pytest

from tests.support.agent import cli


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("site/settings.py", "MIDDLEWARE = []", '"reticle.inject.django.ReticleMiddleware"'),
        ("app.py", "app = Flask(__name__)", "app.wsgi_app = ReticleMiddleware(app.wsgi_app)"),
        ("main.py", "app = FastAPI()", "app.add_middleware(ReticleMiddleware)"),
        ("vite.config.ts", "", "_assets/vite.mjs"),
        ("package.json", '{"dependencies": {"next": "16"}}', "proxy"),
    ],
)
def test_a_dry_run_shows_the_line_and_writes_nothing(tmp_path, file, content, words):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(content)
    assert words in cli(tmp_path, "init", "--dry-run").stdout
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / file]


@pytest.mark.parametrize(
    ("file", "key"), [(".mcp.json", "mcpServers"), (".cursor/mcp.json", "mcpServers"), (".vscode/mcp.json", "servers")]
)
def test_it_keeps_what_is_there_and_is_safe_to_repeat(tmp_path, file, key):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(json.dumps({"inputs": [], key: {"other": {}}}), encoding="utf-8-sig")
    written = [(cli(tmp_path, "init").returncode, (tmp_path / file).read_text()) for _ in range(2)]
    config = json.loads(written[0][1])
    assert (written[1], list(config), list(config[key])) == ((0, written[0][1]), ["inputs", key], ["other", "reticle"])


def test_a_file_with_comments_is_left_alone(tmp_path):
    (tmp_path / ".mcp.json").write_text("// mine\n{}")
    run = cli(tmp_path, "init")
    assert (run.returncode, (tmp_path / ".mcp.json").read_text(), '"reticle": {' in run.stderr) == (
        1,
        "// mine\n{}",
        True,
    )
