"""A login page that is known only by its password field, in whatever language, and whether a check expects it."""

import math
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.live import ShownClause
from reticle.host.protocol.events import Alarm, Request
from reticle.host.timeline.story import Story

_PASSWORD_FIELD = re.compile(r"""<input\b[^>]*\btype=["']?password[^>]*""", re.IGNORECASE)
_SIGNING_IN = re.compile(
    r"log.?in|sign.?in|password|\banmelden|einlogg|connexion|se connecter|inicia\w* sesi|\bentrar\b|\baccedi\b|inlogg"
    r"|logg\w? in|zaloguj|войти|ログイン|登录|登入|로그인"
)
_SIGNING_OUT = re.compile(
    r"ab(ge)?meld|aus(ge)?logg|d[eé]connex|d[eé]connect|cerra\w*.?sesi|sesi[oó]n cerrada|\b(salir|sair|esci)\b"
    r"|disconne(tt|ss)|uit(ge)?log|af(ge)?meld|logg\w?.?u[td]\b|utlogg|wylog|выйти|выход|вышли|ログアウト|退出|登出|로그아웃"
)
# No page shows this many words in a row by chance.
_WORDS_OF_A_SENTENCE = 4


def _new_field(request: Request, story: Story) -> Alarm | None:
    """On the page that this hop led to."""
    loads = [seen.event for seen in story.requests if seen.event.initiator == "document"]
    pages = sorted(each.t for each in loads if not 300 <= (each.status or 0) < 400)
    left_from = max((each for each in pages if each < request.t), default=0)
    left_again = min([each for each in pages if each >= request.t][1:], default=math.inf)
    alarms = [seen.event for seen in story.own(Alarm) if seen.event.kind == "password"]
    # One that the last page had too, as in a navigation bar, is no news.
    before = {each.text for each in alarms if left_from < each.t < request.t} | story.old_alarms
    return next((each for each in alarms if request.t < each.t < left_again and each.text not in before), None)


def _was_turned_away(target: str) -> bool:
    """The login page is told where to go back to, as in `?next=/notes`."""
    return any(value.startswith(("/", "http")) for _, value in parse_qsl(urlsplit(target).query))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".!:")


def _is_about_the_page(clause: ShownClause, field: Alarm, target: str, story: Story) -> bool:
    """Otherwise it holds by chance, as for the site's name, or for a word in "Sign in to see your notes"."""
    wording = _plain(clause.wording or "")
    if wording == _plain(field.text) or any(each.search(wording or clause.key) for each in (_SIGNING_IN, _SIGNING_OUT)):
        return True
    before, reading = (story.before or {}).get(clause.key), story.page.readings.get(clause.key)
    if before and before.count:
        return False
    if not wording or len(wording.split()) >= _WORDS_OF_A_SENTENCE:
        return True
    # An earlier step's check has no reading now. It was held to the whole of a text in its turn.
    shown = [reading.text, *(each.name or each.text for each in reading.samples)] if reading else [wording]
    return wording in map(_plain, shown) and (wording in _plain(field.prompt) or not _was_turned_away(target))


def is_unexpected_password_page(request: Request, target: str, story: Story, required: list[Clause]) -> bool:
    """`target` is where the request was sent on to."""
    if _SIGNING_OUT.search(unquote(request.path).casefold()) and not _was_turned_away(target):
        return False
    if request.initiator != "document":
        fields = _PASSWORD_FIELD.findall(request.response_body or "") if "html" in (request.content_type or "") else []
        return bool(request.final_url) and len(fields) == 1 and "new-password" not in fields[0]
    field = _new_field(request, story)
    shown = (each for each in required if isinstance(each, ShownClause) and not each.absent)
    return field is not None and not any(_is_about_the_page(each, field, target, story) for each in shown)
