"""Computed CSS colours."""

import re

Rgb = tuple[float, ...]
WHITE: Rgb = (255, 255, 255)
_RGB = re.compile(r"rgba?\(([\d.]+), ([\d.]+), ([\d.]+)")
_ALPHA = re.compile(r"(?:rgba\([^()]*,|/) ([\d.e-]+)\)$")
_GRADIENT = re.compile(r"(repeating-)?(linear|radial|conic)-gradient\(.*\)")


def alpha_of(colour: str) -> float:
    return float(found[1]) if (found := _ALPHA.search(colour)) else 1


def rgb_of(colour: str) -> Rgb | None:
    """None in any other colour space."""
    return tuple(map(float, found.groups())) if (found := _RGB.match(colour)) else None


def is_solid_gradient(image: str) -> bool:
    return bool(_GRADIENT.fullmatch(image)) and "rgba" not in image and "/" not in image


def mixed(top: Rgb, alpha: float, ground: Rgb) -> Rgb:
    return tuple(one * alpha + other * (1 - alpha) for one, other in zip(top, ground, strict=True))
