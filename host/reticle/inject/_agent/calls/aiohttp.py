"""aiohttp's client."""

from typing import Any
from urllib.parse import urlencode

from reticle.inject._agent.calls.outgoing import Outgoing, begin, quietly
from reticle.inject._agent.patching import Original, wrap


def _describe(session: Any, method: str, url: Any, params: Any) -> tuple[str, str]:
    whole = session._build_url(url).with_user(None)
    return method, str(whole.extend_query(params) if params else whole)


@quietly
def _note_body(call: Outgoing, session: Any, data: Any, json: Any) -> None:
    is_form = isinstance(data, dict) and all(isinstance(each, str | int) for each in data.values())
    call.sent(session.json_serialize(json) if json is not None else urlencode(data) if is_form else data)


async def _request(send: Original, session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
    call = begin(lambda: _describe(session, method, str_or_url, options.get("params")))
    if call is None:
        return await send(session, method, str_or_url, **options)
    _note_body(call, session, options.get("data"), options.get("json"))
    try:
        response = await send(session, method, str_or_url, **options)
    except BaseException as error:
        status = getattr(error, "status", None)  # From `raise_for_status`.
        call.answered(status, getattr(error, "headers", None) or {}) if status else call.failed(error)
        raise
    call.answered(response.status, response.headers, lambda: response._body)
    return response


def install(client: Any) -> None:
    wrap(client.ClientSession, "_request", _request)
