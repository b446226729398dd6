"""Which undefined variables are worth a warning, as Django and Jinja really render them."""

import json
import subprocess
import sys

import pytest

CASES = {
    "<p>{{ total }}</p>": True,
    "<p>{{ note.titel }}</p>": True,
    "<p>{{ query.pages }}</p>": True,
    '<a href="/notes/{{ number }}">': True,
    '<input value="{{ headng }}">': True,
    "{% block main %}{{ headng }}{% endblock %}": True,
    "<p>{{ note.owner.name }}</p>": False,
    "<p>{{ user.email }}</p>": False,
    "<p>{{ query.search }}</p>": False,
    '<input {% if heading > "a" %}required{% endif %}\n value="{{ search }}">': False,
    "<textarea>{{ draft }}</textarea>": False,
    '<a href="/in?next={{ back }}">': False,
    "{% if not error %}Fine{% endif %}<p>{{ error }}</p>": False,
    "<title>{{ title }}</title>{% block main %}{% endblock %}": False,
}
RENDER = """
import json, sys
from pathlib import Path
from types import SimpleNamespace
import django.conf, django.template, jinja2
from reticle.inject._agent import django_templates, jinja_templates, record
django.conf.settings.configure(USE_I18N=False)
django_templates.install(None), jinja_templates.install(None)
class AnonymousUser: ...
given = {"heading": "a", "query": {"page": 1}, "user": AnonymousUser(), "note": SimpleNamespace(title="a", owner=None)}
engines = {
    "django": lambda name: django.template.Engine(dirs=["."]).get_template(name).render(django.template.Context(given)),
    "jinja": lambda name: jinja2.Environment(loader=jinja2.FileSystemLoader(".")).get_template(name).render(given),
}
told = {}
for number, text in enumerate(json.load(sys.stdin)):
    Path(name := f"{number}.html").write_text(text)
    for engine, render in engines.items():
        added = []
        unit = SimpleNamespace(entries={}, failed_taps=set(), file_of=str, add=lambda *entry: added.append(entry))
        record.CURRENT.set(SimpleNamespace(unit=unit))
        render(name)
        told[f"{engine} {text}"] = "failed" if unit.failed_taps else bool(added)
print(json.dumps(told))
"""


@pytest.fixture(scope="module")
def warned(tmp_path_factory):
    command, folder = [sys.executable, "-c", RENDER], tmp_path_factory.mktemp("templates")
    return json.loads(subprocess.check_output(command, input=json.dumps(list(CASES)), text=True, cwd=folder))


@pytest.mark.parametrize("engine", ["django", "jinja"])
@pytest.mark.parametrize(("template", "is_mistake"), CASES.items())
def test_only_a_variable_that_looks_like_a_mistake_is_a_warning(warned, engine, template, is_mistake):
    assert warned[f"{engine} {template}"] == is_mistake
