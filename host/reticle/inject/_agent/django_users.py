"""Makes a user in a stage's copy of a Django app's database, through the app's own model."""

import re
import sys
from datetime import date
from typing import Any

from reticle.inject._agent import control
from reticle.inject._agent.protocol import MadeUser, NewUser

_PRIVILEGE = re.compile(r"is_(staff|super\w*|admin\w*)")
_CANDIDATES = 50
_BY_FIELD = {"DateField": date(1990, 5, 17), "IntegerField": 1, "PositiveIntegerField": 1, "BooleanField": True}


def _required_values(model: Any, user: NewUser) -> dict[str, Any]:
    def value_of(name: str) -> Any:
        field = model._meta.get_field(name)
        if field.is_relation:
            return field.related_model._default_manager.first()
        if "mail" in name.lower():
            return user["email"]
        return field.choices[0][0] if field.choices else _BY_FIELD.get(field.get_internal_type(), user["name"])

    address = {model.get_email_field_name()} & {each.name for each in model._meta.fields}
    return {name: value_of(name) for name in (model.USERNAME_FIELD, *model.REQUIRED_FIELDS, *address)}


def _copy_memberships(model: Any, best: Any, made: Any) -> None:
    """Such as groups and teams. The rows are copied, because the app's own managers may need a request."""
    for each in (each for each in model._meta.get_fields() if each.many_to_many):
        field = each if each.concrete else each.field
        table, column = (
            field.remote_field.through,
            field.m2m_field_name() if each.concrete else field.m2m_reverse_field_name(),
        )
        # A table with fields of its own needs more than we know.
        for row in table._base_manager.filter(**{column: best}) if table._meta.auto_created else ():
            values = {own.attname: getattr(row, own.attname) for own in table._meta.fields if own.is_relation}
            table._base_manager.get_or_create(**values | {f"{column}_id": made.pk})


def _promote(model: Any, made: Any) -> None:
    """To what the developer's most privileged user is, since the app is known to work for them."""
    flags = [each.name for each in model._meta.fields if _PRIVILEGE.fullmatch(each.name)]
    others = model._default_manager.exclude(pk=made.pk).order_by(*(f"-{flag}" for flag in flags), "pk")
    best = max(others[:_CANDIDATES], key=lambda each: sum(bool(getattr(each, flag)) for flag in flags), default=None)
    held = [flag for flag in flags if getattr(best, flag, False)]
    for flag in held or flags:
        setattr(made, flag, True)
    if best:
        _copy_memberships(model, best, made)


def _make(user: NewUser) -> None:
    model = sys.modules["django.contrib.auth"].get_user_model()
    manager, values = model._default_manager, _required_values(model, user)
    made = manager.filter(**{model.USERNAME_FIELD: values[model.USERNAME_FIELD]}).first()
    if made is None:
        made = getattr(manager, "create_user", manager.create)(**values, password=None)
        if user["isAdmin"]:
            _promote(model, made)
        if addresses := sys.modules.get("allauth.account.models"):
            addresses.EmailAddress.objects.update_or_create(
                user=made, email=user["email"], defaults={"verified": True, "primary": True}
            )
    elif made.check_password(user["password"]):
        return
    made.is_active = True
    made.set_password(user["password"])
    made.save()


def make_user(user: NewUser) -> MadeUser:
    if not control.setup or "django.contrib.auth.models" not in sys.modules:
        return MadeUser(kind="user", isDjango=False)
    database = sys.modules["django.db"]
    try:
        with database.transaction.atomic():
            _make(user)
    except Exception as error:
        return MadeUser(kind="user", isDjango=True, error=f"{type(error).__name__}: {error}"[:300])
    finally:
        database.connections.close_all()
    return MadeUser(kind="user", isDjango=True)
