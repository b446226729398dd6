"""Notes which options of an admin class a request used. One page of it says nothing of the others."""

from collections.abc import Callable
from typing import Any

from reticle.inject._agent import lines, uses
from reticle.inject._agent.patching import Guard, argument, before
from reticle.inject._agent.record import current

_SEARCH = "search_fields"
_BY_METHOD = {
    "changelist_view": """list_display list_display_links list_filter list_editable list_per_page list_select_related
        date_hierarchy sortable_by search_help_text change_list_template""",
    "changeform_view": """fields fieldsets exclude readonly_fields form inlines autocomplete_fields raw_id_fields
        prepopulated_fields filter_horizontal filter_vertical radio_fields formfield_overrides change_form_template""",
    "response_action": "actions",
    "delete_view": "delete_confirmation_template",
}
_OPTIONS = [_SEARCH, *(name for names in _BY_METHOD.values() for name in names.split())]
quietly = Guard("django")


@quietly
def _note(admin: Any, used: list[str]) -> None:
    if record := current():
        kind: type = type(admin)
        for owner in uses.of_class(kind):
            record.used.update(f"{owner}?{name}" for name in _OPTIONS)
            record.used.update([owner, *(f"{owner}.{name}" for name in used)])


def _noting(names: str) -> Callable[..., None]:
    return lambda admin, *_args, **_kwargs: _note(admin, names.split())


def _note_search(admin: Any, *args: Any, **kwargs: Any) -> None:
    """With no term, Django does not look at the fields."""
    _note(admin, [_SEARCH] if argument(args, kwargs, 2, "search_term") else [])


def install(options: Any) -> None:
    if lines.is_on:
        for method, names in _BY_METHOD.items():
            before(options.ModelAdmin, method, _noting(names))
        before(options.ModelAdmin, "history_view", _noting(""))
        before(options.ModelAdmin, "get_search_results", _note_search)
