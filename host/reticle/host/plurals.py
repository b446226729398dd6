"""A number with its noun, for messages."""


def plural(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"
