"""A project's own code in the probe: it sees each event, and may answer with signals."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from reticle_probe.asking import Json
from reticle_probe.protocol import Reported, Signal, TapFailure

Plugin = Callable[[Json], Iterable[tuple[str, Any]] | None]
MAX_SIGNALS = 100


class Plugins:
    def __init__(self) -> None:
        self.loaded: dict[str, Plugin] = {}
        self.broken: dict[str, str] = {}

    def _signals(self, plugin: Plugin, event: Reported) -> list[Reported]:
        # Through JSON both ways: a plugin can change no evidence, and can send nothing but data.
        shown = {"type": event["type"], "data": {key: value for key, value in event.items() if key != "type"}}
        signals: list[Reported] = []
        for name, data in plugin(json.loads(json.dumps(shown))) or ():
            if len(signals) == MAX_SIGNALS:
                raise ValueError(f"more than {MAX_SIGNALS} signals for one event")
            signals.append(Signal(type="signal", name=str(name), data=json.loads(json.dumps(data, allow_nan=False))))
        return signals

    def react_to(self, events: list[Reported]) -> list[Reported]:
        """What they add has the cause of the event that it came from."""
        added = []
        for event in events:
            for name, plugin in self.loaded.items():
                try:
                    added += self._signals(plugin, event)
                except (Exception, SystemExit) as error:
                    added.append(
                        TapFailure(type="sdk.failed", tap="plugins", site=f"plugin.{name}", message=repr(error)[:300])
                    )
        return added
