"""Problem details, RFC 9457. The media type says that it is a failure, whatever the status."""

from reticle.host.answers.base import Answer, Word, message_of


def read(answer: Answer) -> Word | None:
    return Word("failed", message_of(answer.json)) if answer.is_of_type("application/problem+json") else None
