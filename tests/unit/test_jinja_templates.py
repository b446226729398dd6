from jinja2 import Environment, FileSystemLoader

from reticle._project import Project
from reticle.inject._agent import jinja_templates
from reticle.inject._agent.stamping import RENDERS, Renders


def test_the_first_template_may_be_a_string_that_extends_a_file(tmp_path):
    (tmp_path / "base.html").write_text("<main>{% block body %}{% endblock %}</main>")
    environment = Environment(loader=FileSystemLoader(tmp_path), autoescape=True)
    jinja_templates.install(None)
    for _ in ("first", "cached"):
        renders = Renders(Project(tmp_path))
        token = RENDERS.set(renders)
        try:
            page = environment.from_string("{% extends 'base.html' %}{% block body %}Hi{% endblock %}").render()
        finally:
            RENDERS.reset(token)
        assert page == "<main>Hi</main>"
        assert renders.stamp(page.encode()) == b'<main data-reticle-source="base.html:1:0">Hi</main>'
