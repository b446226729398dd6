"""What Python's exception classes say of an exception, in the protocol's terms."""

import re

from reticle.inject._agent.protocol import Nature

# The first that fits.
_CLASSES: dict[Nature, str] = {
    "network": "ConnectionError TimeoutError gaierror URLError RequestException SMTPException SSLError",
    "refusal": "ValidationError HTTPException Http404 PermissionDenied",
    "defect": "NameError RecursionError SyntaxError FieldError ProgrammingError NoReverseMatch",
    "missing module": "ImportError",
    "missing file": "FileNotFoundError",
    "failed work": "OSError SubprocessError",
    "mistake": """AttributeError TypeError LookupError ValueError ArithmeticError AssertionError RuntimeError
        UndefinedError TemplateDoesNotExist TemplateSyntaxError BuildError ImproperlyConfigured
        DatabaseError InterfaceError SQLAlchemyError PostgresError MultipleObjectsReturned""",
}
_BAD_SQL = re.compile(r"no such (table|column|function)|has no column|syntax error|does not exist|bindings")


def nature_of(error: BaseException, message: str) -> Nature:
    names = {each.__name__ for each in type(error).__mro__}
    if "DatabaseError" in names and _BAD_SQL.search(message):
        return "bad statement"
    return next((nature for nature, classes in _CLASSES.items() if not names.isdisjoint(classes.split())), "other")
