"""Dash's callbacks: https://dash.plotly.com/advanced-callbacks

One that raises answers 500. One that answers 204 or with no outputs has declined, which many do by design.
"""

from reticle.host.answers.base import FINE, Answer, Word


def read(answer: Answer) -> Word | None:
    if not answer.request.path.endswith("/_dash-update-component"):
        return None
    has_declined = answer.request.status == 204 or answer.json == {"multi": True, "response": {}}
    return Word("partial", "the callback updated nothing") if has_declined else FINE
