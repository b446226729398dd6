"""The pictures of one run. Each is kept once, masked and deflated, and all together stay within a budget."""

import base64
import json
import zlib
from functools import lru_cache
from hashlib import sha256

from reticle.host.protocol.pictures import KeptPicture, Picture
from reticle.host.redaction import Redactor

BUDGET = 12_000_000
BUDGET_FOR_PASSES = 6_000_000
_MAX_KNOWN = 400
_MAX_ASSET_CHARS = 40_000_000


class PictureStore:
    def __init__(self, redactor: Redactor) -> None:
        self.blobs: dict[str, str] = {}
        self._redactor = redactor
        self._assets: dict[str, str] = {}
        self._asset_blobs: dict[str, str] = {}
        self._size = self._asset_chars = 0

    @property
    def known_assets(self) -> list[str]:
        return list(self._assets)[-_MAX_KNOWN:]

    def receive(self, picture: Picture | None) -> Picture | None:
        """Takes its assets at once, so that the page need not send them again."""
        if picture:
            for key, content in picture.assets.items():
                if key not in self._assets and self._asset_chars < _MAX_ASSET_CHARS:
                    self._assets[key] = content
                    self._asset_chars += len(content)
            picture.assets = {}
        return picture

    def _blob(self, text: str, budget: int) -> str | None:
        data = text.encode(errors="replace")
        if (name := sha256(data).hexdigest()[:12]) not in self.blobs:
            packed = base64.b64encode(zlib.compress(data, 3)).decode()
            if self._size + len(packed) > budget:
                return None
            self.blobs[name] = packed
            self._size += len(packed)
        return name

    def _asset(self, key: str, budget: int) -> str | None:
        if key not in self._asset_blobs and (content := self._assets.get(key)):
            shown = content if content.startswith("data:") else self._redactor.without_known(content)
            if name := self._blob(shown, budget):
                self._asset_blobs[key] = name
        return self._asset_blobs.get(key)

    def keep(self, pictures: list[Picture | None], *, has_passed: bool) -> list[str | None]:
        """Returns their names. It is called once a flow has ended, when all of its secrets are known."""
        budget, masked = BUDGET_FOR_PASSES if has_passed else BUDGET, lru_cache(None)(self._redactor.text)

        def name_of(picture: Picture) -> str | None:
            kept = KeptPicture(
                **picture.model_dump(include={"width", "height", "is_dark", "cut", "tree"}),
                url=masked(picture.url),
                strings=list(map(masked, picture.strings)),
                assets={masked(key): name for key in picture.uses if (name := self._asset(key, budget))},
            )
            return self._blob(json.dumps(kept.to_json(), separators=(",", ":"), ensure_ascii=False), budget)

        return [name_of(each) if each and self._size < budget else None for each in pictures]
