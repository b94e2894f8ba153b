"""A healthy apple, whole or cut, on which marks are then painted."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from drawings.canvas import Array, Mark, Subject, Surface, View, bell, dots, noise, ramp

# How far the fruit is tipped towards the viewer, in radians.
SIDE, STALK_END, CALYX_END = 0.42, 0.95, -1.15
GREEN, GOLDEN, BLUSHED, RED = -2.0, -0.9, 0.0, 2.2

# Pushes the right cheek inwards: the depth at each height.
Dent = Callable[[Array], Array]


def radius(angle: Array) -> Array:
    """The distance from the centre to the skin, by the angle from the stalk."""
    body = 0.985 + 0.055 * bell(angle - 0.85, 0.55) + 0.05 * bell(angle - 2.7, 0.35)
    return body - 0.40 * np.exp(-((angle / 0.27) ** 1.4)) - 0.27 * bell(np.pi - angle, 0.2)


def whole(*marks: Mark, tilt: float = SIDE, blush: float = BLUSHED, dent: Dent | None = None) -> Subject:
    return lambda view: _marked(_whole(view, tilt, blush, dent), marks)


def cut(*marks: Mark, dent: Dent | None = None) -> Subject:
    return lambda view: _marked(_cut(view, dent), marks)


def _marked(healthy: Surface, marks: tuple[Mark, ...]) -> Surface:
    surface = healthy.copy()
    for mark in marks:
        mark(surface)
    return surface


def _dented(view: View, dent: Dent | None) -> tuple[Array, Array]:
    x, y = view.grid()
    return (x + dent(y) * ramp(x, -0.1, 0.75) if dent else x), y


def _gap(x: Array, y: Array, z: Array, tilt: float) -> Array:
    """Roughly how far a point lies outside the fruit."""
    distance = np.sqrt(x * x + y * y + z * z) + 1e-6
    upward = (z * float(np.sin(tilt)) - y * float(np.cos(tilt))) / distance
    return distance - radius(np.arccos(np.clip(upward, -1, 1)))


def _depth(x: Array, y: Array, tilt: float) -> tuple[Array, Array]:
    """Walks each line of sight up to the skin. Gives the depth, and the mask of the lines that meet it."""
    z = np.sqrt(np.maximum(1.12 - x * x - y * y, 0)).ravel()
    open_rays = np.flatnonzero(z)
    hit = np.zeros(z.size, np.float32)
    for _ in range(150):
        gap = _gap(x.ravel()[open_rays], y.ravel()[open_rays], z[open_rays], tilt)
        z[open_rays] -= 0.75 * gap
        hit[open_rays[abs(gap) < 4e-4]] = 1
        open_rays = open_rays[(abs(gap) >= 4e-4) & (z[open_rays] > -0.6)]
    return z.reshape(x.shape), hit.reshape(x.shape)


@lru_cache(maxsize=6)
def _whole(view: View, tilt: float, blush: float, dent: Dent | None) -> Surface:
    x, y = _dented(view, dent)
    z, cover = _depth(x, y, tilt)
    apple = Surface.flat(view, ramp(view.blur(cover, view.pixel), 0.5, 1), "#e9d45c", gloss=0.62)
    apple.x, apple.y = x, y
    here = _gap(x, y, z, tilt)
    slopes = np.stack([_gap(x + a, y + b, z + c, tilt) - here for a, b, c in (0.004 * np.eye(3)).tolist()], axis=-1)
    apple.normal = slopes / (np.linalg.norm(slopes, axis=-1, keepdims=True) + 1e-9)
    _skin(apple, z, tilt, blush)
    if tilt > 0:
        _stalk(apple, foot=-0.6 * np.cos(tilt) if tilt > 0.7 else -0.735)
    else:
        _calyx(apple, 0.72 * np.cos(tilt))
    return apple


def _skin(apple: Surface, z: Array, tilt: float, blush: float) -> None:
    x, y = apple.x, apple.y
    up, front = z * float(np.sin(tilt)) - y * float(np.cos(tilt)), z * float(np.cos(tilt)) + y * float(np.sin(tilt))
    off_axis = np.hypot(x, front) + 1e-6
    # Noise that follows the bearing round the axis makes streaks that run from stalk to calyx.
    round_x, round_y = x / off_axis + 0.09 * up, front / off_axis + 0.07 * up
    streaks = 0.6 * noise(round_x, round_y, 0.07, 1) + 0.45 * noise(round_x, round_y + 0.1 * up, 0.022, 2)
    mottle = noise(x, y, 0.02, 3)
    apple.paint(0.6 * ramp(x + 0.8 * y + 0.2 * noise(x, y, 0.7, 4), -0.3, 1.4), "#b9c94e")
    apple.paint(np.full_like(x, 0.85) * ramp(blush, GOLDEN, GREEN), "#a3c24c")
    sun = blush - 0.95 * x - 0.4 * y - 0.05 + 0.13 * streaks + 0.035 * mottle - 2 * bell(off_axis, 0.25)
    apple.paint(0.7 * ramp(sun, -0.35, 0.5), "#ee9440")
    apple.paint(0.92 * ramp(sun, 0.05, 0.95), "#c9382e")
    apple.paint(ramp(sun, 0.7, 1.6) * (0.4 + 0.2 * streaks), "#9e1b22")
    apple.paint(0.75 * bell(off_axis * (1 + 0.2 * streaks), 0.26), "#8d8a35", gloss=0.1)
    apple.hollow = 0.75 * bell(off_axis, 0.15) + 0.12 * bell(off_axis, 0.32)
    pores = dots(x / (1 + 0.6 * z), y / (1 + 0.6 * z), 0.075, 0.0065, 5)
    apple.paint(0.5 * pores, "#8c7a35")
    apple.paint(0.85 * pores * ramp(sun, 0.1, 0.5), "#f6dc9c")
    apple.emboss(0.00012 * mottle + 0.0007 * noise(x, y, 0.14, 6))
    apple.paint(0.3 * ramp(apple.view.blur(apple.cover, 0.012), 0.95, 0.55), "#4a2a12")


def _stalk(apple: Surface, foot: float) -> None:
    t = np.linspace(0, 1, 24)
    path = np.stack([0.03 * t + 0.11 * t * t, foot - 0.42 * t], axis=-1)
    mask = apple.view.lines(np.stack([path[:-1], path[1:]], axis=1), 0.05 + 0.035 * t[1:] ** 4)
    stalk = Surface.rounded(apple.view, mask, "#7b5a2e", 0.035)
    stalk.paint(0.3 + 0.25 * noise(stalk.x * 5, stalk.y, 0.08, 7), "#4a3218")
    stalk.paint(ramp(stalk.y, foot - 0.14, foot + 0.03), "#3a2c12")
    apple.add(stalk)


def _calyx(apple: Surface, height: float) -> None:
    x, y = apple.x, apple.y - height
    reach, bearing = np.hypot(x, y), np.arctan2(y, x)
    apple.emboss(0.012 * np.cos(5 * bearing + 1) * bell(reach - 0.27, 0.15))
    points = 0.055 + 0.12 * (1 - abs(np.sin(2.5 * bearing + 0.4))) ** 1.2
    sepals = Surface.rounded(apple.view, ramp(reach - points, 0.006, 0), "#6d5b33", 0.03)
    sepals.paint(bell(reach, 0.06), "#1d140a")
    apple.add(sepals, 0.012)


@lru_cache(maxsize=4)
def _cut(view: View, dent: Dent | None) -> Surface:
    x, y = _dented(view, dent)
    under_skin = radius(abs(np.arctan2(x, -y))) - np.hypot(x, y)
    half = Surface.flat(view, ramp(under_skin, -view.pixel, view.pixel), "#fbf2cf", gloss=0.1)
    half.x, half.y = x, y
    grain = noise(x, y, 0.018, 8)
    half.paint(0.6 * ramp(under_skin + 0.02 * noise(x, y, 0.2, 9), 0.24, 0), "#ebe59c")
    half.paint(0.04 + 0.04 * grain, "#d8bf7a")
    half.emboss(0.0002 * grain)
    _core(half)
    half.paint(ramp(under_skin, 0.028, 0.018), "#b9ad3c")
    half.paint(ramp(under_skin, 0.028, 0.018) * ramp(x + 0.4 * y, 0.4, -0.3), "#bd3429")
    _back(half, under_skin)
    _stalk(half, foot=-0.6)
    return half


def _core(half: Surface) -> None:
    x, y = half.x, half.y - 0.04
    outline = np.hypot(x / (0.40 - 0.12 * y), y / 0.47)
    half.paint(0.3 * ramp(outline, 1.05, 0.3), "#efdf9f")
    half.paint(0.5 * bell(outline - 1, 0.03), "#cfc574")
    half.paint(0.7 * bell(x, 0.016), "#bfae62")
    chamber = ramp(np.hypot((abs(x) - 0.125 - 0.12 * y) / (0.095 + 0.12 * np.clip(y, -0.3, 0.3)), y / 0.25), 1.05, 0.92)
    half.paint(chamber, "#dcc27c", gloss=0.4)
    half.emboss(-0.03 * half.view.blur(chamber, 0.02))
    t = np.linspace(0, 1, 12)
    drops = [(side * (0.095 + 0.045 * step), -0.07 + 0.19 * step) for side in (-1, 1) for step in t]
    half.add(
        Surface.rounded(half.view, half.view.discs(drops, np.tile(0.008 + 0.046 * t, 2)), "#5d3216", 0.05, 0.7), 0.008
    )
    half.paint(ramp(np.hypot(x / 0.06, (y - 0.68) / 0.08), 1.2, 0.6), "#4d3a1c")


def _back(half: Surface, under_skin: Array) -> None:
    """A sliver of the rounded back, which gives the half its thickness."""
    x, y = half.x + 0.11 * ramp(half.x, 0.1, -0.9), half.y - 0.015
    inside = radius(abs(np.arctan2(x, -y))) - np.hypot(x, y)
    cover = ramp(inside, 0, 2 * half.view.pixel) * ramp(under_skin, 0.012, 0.004) * (half.x < -0.1)
    back = Surface.flat(half.view, cover, "#d04a30")
    back.paint(0.75 * ramp(inside - 0.08 * y, 0.11, -0.06), "#7e1c1c")
    half.above.append(back)
