"""Canned answers, for a page's requests and for a server's own calls."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from reticle.host.protocol.model import Strict


class Mock(Strict):
    url_contains: str = Field(min_length=1)
    method: str | None = None
    status: int = Field(200, ge=200, le=599)
    body: Any = None
    content_type: str = "application/json"
    delay_ms: int = Field(0, ge=0, le=60000)
    abort: bool = False

    @property
    def text(self) -> str:
        return self.body if isinstance(self.body, str) else "" if self.body is None else json.dumps(self.body)


Rules = Sequence[tuple[re.Pattern[str], Mock]]


def mock_for(rules: Rules, method: str, url: str) -> Mock | None:
    return next(
        (mock for pattern, mock in rules if pattern.search(url) and (mock.method or method).upper() == method), None
    )
