"""What becomes of an HTTP request that the app's server or page sends to another server."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from reticle.host.environment import OutboundCalls
from reticle.host.mail_services import taken_as_mail
from reticle.host.mocks import Mock, mock_for
from reticle.host.protocol.observed import Stopped
from reticle.host.protocol.server import Mail
from reticle.host.stage.network.trust import Trust
from reticle.host.stage.resource import Address

_READS = ("GET", "HEAD", "OPTIONS")
# The app does not depend on these, so they are answered and dropped without a word.
_TELEMETRY = re.compile(
    r"(.*\.)?(sentry\.io|posthog\.com|google-analytics\.com|analytics\.google\.com|segment\.(io|com)|mixpanel\.com"
    r"|amplitude\.com|plausible\.io|datadoghq\.\w+|honeycomb\.io|nr-data\.net|newrelic\.com|rollbar\.com|bugsnag\.com"
    r"|logfire-\w+\.pydantic\.dev|telemetry\.\w+\.\w+|checkpoint\.prisma\.io|api\.gradio\.app|vercel-insights\.com)"
)
_NPM_AUDIT = "/-/npm/v1/security/"
"""Next.js asks there about its own version."""


@dataclass(frozen=True)
class Call:
    method: str
    url: str
    headers: dict[str, str]
    address: Address
    """Where it would be sent."""
    by_page: bool

    @property
    def is_write(self) -> bool:
        """A WebSocket may carry anything."""
        return self.method not in _READS or "upgrade" in self.headers


class Calls(OutboundCalls):
    def __init__(self, trust: Trust, on_stopped: Callable[[Stopped], None], on_mail: Callable[[Mail], None]) -> None:
        super().__init__()
        self._trust, self._on_stopped, self._on_mail = trust, on_stopped, on_mail

    def mock_of(self, call: Call) -> Mock | None:
        """The browser answers the page's own."""
        if not call.by_page and (mock := mock_for(self.rules, call.method, call.url)):
            self.hits += 1
            return mock
        return None

    def may_leave(self, call: Call) -> bool:
        return not call.is_write or self._trust.has_host(call.address)

    def answer_instead(self, call: Call, body: bytes) -> Mock:
        """To a write that may not leave."""
        if call.method == "POST" and (taken := taken_as_mail(call.url, call.headers, body)):
            self._on_mail(taken[0])
            return taken[1]
        if _TELEMETRY.fullmatch((parts := urlsplit(call.url)).hostname or "") or parts.path.startswith(_NPM_AUDIT):
            return Mock(url_contains="/", body={})
        address = call.address
        name = address.host if address.port in (80, 443) and not address.is_local else str(address)
        what = f"{'a WebSocket to' if 'upgrade' in call.headers else call.method} {call.url.partition('?')[0]}"
        advice = f'Mock it with reticle_network_mock, or add "{name}" to `app.trust` if the stage may write there.'
        self.stopped.append(what)
        self._on_stopped(Stopped(sort="call", what=what, advice=advice, url=call.url, by_page=call.by_page))
        return Mock(url_contains="/", status=403, body={"error": f"Reticle's stage stopped {what}. {advice}"})
