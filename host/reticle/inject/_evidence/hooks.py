"""Installs each library's hooks once the app has imported it. Those for evidence wait for a host."""

import sys
import threading
from contextlib import suppress
from importlib import import_module

from reticle.inject._evidence.protocol import ServerTap
from reticle.inject._evidence.record import Record

# Our module, and the app's import that calls for it.
_FOR_SOURCES = {"django_templates": "django.template.base", "jinja_templates": "jinja2"}
_FOR_EVIDENCE: dict[str, tuple[str, ServerTap]] = {
    "logs": ("logging", "logs"),
    "mail": ("sys", "mail"),
    "background": ("threading", "background"),
    "django_hooks": ("django.core.handlers.base", "django"),
    "flask_hooks": ("flask", "flask"),
    "sqlalchemy_hooks": ("sqlalchemy", "sql"),
}
_tried: set[str] = set()
_installed: set[str] = set()
_lock = threading.Lock()


def _install(name: str) -> bool:
    if name not in _installed:
        with _lock, suppress(Exception):  # A version that we cannot follow must not break the app.
            if name not in _tried:
                _tried.add(name)
                import_module(f"{__package__}.{name}").install()
                _installed.add(name)
    return name in _installed


def install(record: Record | None) -> None:
    for name, library in _FOR_SOURCES.items():
        if library in sys.modules:
            _install(name)
    if record is None:
        return
    record.failed_taps |= {
        tap for name, (library, tap) in _FOR_EVIDENCE.items() if library in sys.modules and not _install(name)
    }
    record.sql_hooked = not _installed.isdisjoint(("django_hooks", "sqlalchemy_hooks"))
    if "django_hooks" in _installed:
        sys.modules[f"{__package__}.django_hooks"].follow_open_connections()
