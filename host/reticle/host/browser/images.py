"""Compares screenshots, and blacks out parts of one."""

import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.dom import Box


@dataclass(frozen=True)
class Difference:
    changed: int
    total: int
    region: Json | None
    picture: bytes


def compare(baseline: Path, current: bytes, masks: list[Json], threshold: float) -> Difference | None:
    """None if their sizes differ. A pixel has changed if any channel moved by more than `threshold` of its range."""
    try:
        before = Image.open(baseline).convert("RGB")
    except OSError as error:
        raise ToolError(
            "baseline_invalid", f"{baseline} is no picture.", "Take it again with reticle_screenshot."
        ) from error
    after = Image.open(io.BytesIO(current)).convert("RGB")
    if before.size != after.size:
        return None
    red, green, blue = ImageChops.difference(before, after).split()
    changed = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(
        lambda value: 255 * (value > threshold * 255)
    )
    for mask in masks:
        ImageDraw.Draw(changed).rectangle(
            (mask["x"], mask["y"], mask["x"] + mask["width"], mask["y"] + mask["height"]), fill=0
        )
    box = changed.getbbox()
    picture = Image.blend(after, Image.new("RGB", after.size, "white"), 0.6)
    picture.paste("red", mask=changed)
    encoded = io.BytesIO()
    picture.save(encoded, "PNG")
    region = box and {"x": box[0], "y": box[1], "width": box[2] - box[0], "height": box[3] - box[1]}
    return Difference(changed.histogram()[255], after.width * after.height, region, encoded.getvalue())


def blacked_out(png: bytes, boxes: list[Box], shift_x: float, shift_y: float) -> bytes:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    for box in boxes:
        left, top = box.x + shift_x, box.y + shift_y
        ImageDraw.Draw(picture).rectangle((left - 1, top - 1, left + box.width + 1, top + box.height + 1), fill="black")
    encoded = io.BytesIO()
    picture.save(encoded, "PNG")
    return encoded.getvalue()
