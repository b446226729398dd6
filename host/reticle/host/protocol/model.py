"""Base models, and plain words for what is wrong with a piece of input."""

from difflib import get_close_matches

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from reticle.host.errors import Json


class Camel(BaseModel):
    """Sent by our own code. A field that this version does not know is passed over."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    def to_json(self) -> Json:
        return self.model_dump(by_alias=True, exclude_unset=True)


class Stamp:
    """Marks a field that the host fills in, and no other runtime sends."""


class Strict(Camel):
    """Written by a person or a model. An unknown field is a mistake, and is never passed over."""

    model_config = ConfigDict(extra="forbid")


def field_names(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def describe_mistake(error: ValidationError, model: type[BaseModel]) -> str:
    first = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
    if first["type"] == "extra_forbidden":
        if len(first["loc"]) > 1:
            return f"`{place}` is not a known field"
        close = get_close_matches(place, field_names(model), n=1)
        guess = f" (did you mean `{close[0]}`?)" if close else ""
        return f"`{place}` is not a known field{guess}; the valid ones are {', '.join(field_names(model)) or 'none'}"
    if first["type"] == "missing":
        return f"`{place}` is required"
    if isinstance(inner := first.get("ctx", {}).get("error"), ValidationError):
        return describe_mistake(inner, model)
    message = first["msg"].removeprefix("Value error, ")
    return f"`{place}`: {message}" if place else message


def first_mistake(error: ValidationError) -> str:
    """Without the input, which may hold a secret."""
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['type']}".removeprefix(": ")
