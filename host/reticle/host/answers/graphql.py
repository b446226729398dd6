"""GraphQL, section 7.1 (the response): https://spec.graphql.org/October2021/#sec-Response-Format"""

from typing import Any

from reticle.host.answers.base import FINE, Answer, Word, message_of, objects, worst


def read_result(result: dict[str, Any], is_write: bool) -> Word:
    data = result.get("data") if isinstance(result.get("data"), dict) else None
    if errors := result.get("errors"):
        has_some = data is not None and any(value is not None for value in data.values())
        return Word("partial" if has_some and not is_write else "failed", message_of(errors))
    return read_payloads(data) if is_write else FINE


def read_payloads(data: Any) -> Word:
    """By convention a mutation refuses its input in its payload, which the spec leaves to the schema."""
    for payload in objects(list(data.values())) if isinstance(data, dict) else ():
        refusal = payload.get("userErrors") or payload.get("errors")
        is_error_type = str(payload.get("__typename", "")).endswith("Error")
        if refusal or is_error_type or payload.get("ok") is False or payload.get("success") is False:
            return Word("suspect", message_of(refusal or payload))
    return FINE


def read(answer: Answer) -> Word | None:
    is_asked = any("{" in str(each.get("query", "")) or "operationName" in each for each in objects(answer.sent))
    if not (is_asked or "graphql" in answer.request.path.lower() or answer.is_of_type("graphql-response")):
        return None
    results = [each for each in objects(answer.json) if "data" in each or "errors" in each]
    return worst(read_result(each, answer.is_write) for each in results) if results else None
