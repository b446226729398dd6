"""Computed CSS colours."""

import colorsys
import math
import re

Rgb = tuple[float, ...]
WHITE: Rgb = (255, 255, 255)
_RGB = re.compile(r"rgba?\(([\d.]+), ([\d.]+), ([\d.]+)")
_ALPHA = re.compile(r"(?:rgba\([^()]*,|/) ([\d.e-]+)\)$")
_OTHER_SPACE = re.compile(r"(oklch|oklab|lch|lab|color)\((?:[a-z][\w-]* )?(-?[\d.]+) (-?[\d.]+) (-?[\d.]+)[ )]")
_GRADIENT = re.compile(r"(repeating-)?(linear|radial|conic)-gradient\(.*\)")


def alpha_of(colour: str) -> float:
    return float(found[1]) if (found := _ALPHA.search(colour)) else 1


def rgb_of(colour: str) -> Rgb | None:
    """None in any other colour space."""
    return tuple(map(float, found.groups())) if (found := _RGB.match(colour)) else None


def _is_red_rgb(red: float, green: float, blue: float) -> bool:
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    return not 16 < hue * 360 < 335 and saturation > 0.25 and value > 0.3


def is_red(colour: str) -> bool:
    """From rose to tomato, dark or pale. Orange and amber only warn."""
    if rgb := rgb_of(colour):
        return _is_red_rgb(*(each / 255 for each in rgb))
    if not (found := _OTHER_SPACE.match(colour)):
        return False
    space, first, second, third = found[1], *map(float, found.groups()[1:])
    if space == "color":
        return max(first, second, third) > 0 and _is_red_rgb(first, second, third)
    is_polar = space.endswith("lch")
    chroma, hue = (second, third) if is_polar else (math.hypot(second, third), math.degrees(math.atan2(third, second)))
    least_chroma, last_hue = (0.08, 35) if space.startswith("ok") else (25, 45)
    return chroma > least_chroma and 0 <= hue <= last_hue


def is_solid_gradient(image: str) -> bool:
    return bool(_GRADIENT.fullmatch(image)) and "rgba" not in image and "/" not in image


def mixed(top: Rgb, alpha: float, ground: Rgb) -> Rgb:
    return tuple(one * alpha + other * (1 - alpha) for one, other in zip(top, ground, strict=True))
