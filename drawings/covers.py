"""The covers of the liver, soybean and clinic examples. The home page crops a cover to the band where |y| < 0.62."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from drawings.canvas import Array, Point, Surface, View, bell, blend, heading, noise, ramp, rgb, scatter
from drawings.plate import Plate
from drawings.props import INK

STEEL = "#c3ccd4"


def curve(*points: Point) -> Array:
    """A smooth path through the points. It is closed if the last is the first."""
    ends = "periodic" if points[0] == points[-1] else "natural"
    return CubicSpline(np.linspace(0, 1, len(points)), points, bc_type=ends)(np.linspace(0, 1, 20 * len(points)))


def _tube(view: View, paths: Sequence[Array], width: float, colour: str, gloss: float = 0.4) -> Surface:
    return Surface.rounded(view, view.lines(paths, width), colour, width / 2, gloss)


def _lay(plate: Plate, *things: Surface) -> None:
    """Puts things on the table, each over the last and with its shadow."""
    for thing in things:
        offset = round(0.022 / plate.view.pixel)
        shadow = np.roll(plate.view.blur(thing.cover, 0.02), (offset, offset // 2), axis=(0, 1))
        plate.colour = blend(blend(plate.colour, rgb("#3d3420"), 0.3 * shadow), *thing.lit())


def _lobe(view: View, outline: Array, thickness: float) -> Surface:
    lobe = Surface.rounded(view, view.filled(outline), "#a8443a", thickness, 0.4)
    lobe.relief = 0.8 * view.blur(lobe.relief, 0.02)
    lobe.paint(0.45 * ramp(lobe.y + 0.3 * lobe.x, -0.4, 0.5), "#7c2a2c")
    lobe.paint(0.07 + 0.04 * noise(lobe.x, lobe.y, 0.02, 1), "#5a1c1c")
    return lobe


def liver(plate: Plate) -> None:
    """From the front, with the gall bladder and the vessels that enter from below."""
    view = plate.view
    right = curve(
        (0.17, -0.4), (-0.12, -0.49), (-0.48, -0.48), (-0.72, -0.25), (-0.76, 0.12), (-0.68, 0.45),
        (-0.46, 0.36), (-0.16, 0.2), (0.12, 0.09), (0.19, -0.14), (0.17, -0.4),
    )  # fmt: skip
    left = curve(
        (0.08, -0.38), (0.34, -0.41), (0.62, -0.42), (0.81, -0.35), (0.67, -0.17), (0.43, 0.01), (0.16, 0.08),
        (0.02, -0.12), (0.08, -0.38),
    )  # fmt: skip
    bladder = curve((-0.1, 0.1), (-0.28, 0.16), (-0.37, 0.36), (-0.27, 0.44), (-0.16, 0.3), (-0.1, 0.1))
    ducts = [curve((0.0, 0.0), (0.02, 0.25), (0.0, 0.5)), curve((-0.16, 0.2), (-0.06, 0.22), (0.02, 0.33))]
    _lay(
        plate,
        _tube(view, [curve((0.08, 0.0), (0.12, 0.26), (0.16, 0.48))], 0.1, "#4f7fb8"),
        _tube(view, [curve((0.17, 0.0), (0.22, 0.22), (0.36, 0.36))], 0.05, "#d5483c"),
        _tube(view, ducts, 0.042, "#6fa04c"),
        Surface.rounded(view, view.filled(bladder), "#6fa04c", 0.09, 0.6),
        _lobe(view, left, 0.18),
        _lobe(view, right, 0.3),
        _tube(view, [curve((0.165, -0.4), (0.195, -0.16), (0.135, 0.085))], 0.022, "#ecd2bc"),
    )


def _leaflet(view: View, foot: Point, bearing: float, length: float, spots: int) -> Surface:
    along, across = heading(bearing), heading(bearing + np.pi / 2)

    def placed(t: Array, side: Array) -> Array:
        return foot + length * (np.multiply.outer(t, along) + np.multiply.outer(side, across))

    t = np.linspace(0, 1, 60)
    half_width = 0.33 * np.maximum(np.sin(np.pi * t**0.8), 0) ** 0.9
    outline = np.vstack([placed(t, half_width), placed(t, -half_width)[::-1]])
    leaf = Surface.rounded(view, view.filled(outline), "#5c9a3c", 0.05, 0.15)
    leaf.paint(0.25 + 0.1 * noise(leaf.x, leaf.y, 0.3, 2), "#2f6e2c")
    step = np.linspace(0, 1, 8)
    ribs = [
        placed(start + 0.2 * step**1.4, side * step * 0.85 * np.interp(start + 0.2, t, half_width))
        for start in (0.06, 0.22, 0.38, 0.54, 0.68)
        for side in (-1, 1)
    ]
    veins = np.maximum(view.lines([placed(0.96 * t, 0 * t)], 0.012), 0.7 * view.lines(ribs, 0.006))
    leaf.paint(0.8 * veins, "#b5d37c")
    leaf.relief = 0.4 * leaf.relief - 0.02 * view.blur(veins, 0.018)
    if spots:
        places = scatter(placed(0.48, 0), 0.27 * length, spots, spots)
        radii = np.linspace(0.032, 0.015, spots)
        leaf.paint(0.8 * view.blur(view.discs(places, 1.7 * radii), 0.012), "#d6cd4c")
        leaf.paint(view.discs(places, radii), "#63301f")
        leaf.paint(view.discs(places, 0.62 * radii), "#cdb48a")
    return leaf


def _pod(view: View, path: Array, colour: str) -> Surface:
    t = np.linspace(0, 1, len(path))
    beans = sum(bell(t - at, 0.1) for at in (0.24, 0.5, 0.76))
    radii = 0.008 + (0.06 + 0.022 * beans) * ramp(t, -0.03, 0.17) * ramp(t, 1.03, 0.82)
    pod = Surface.rounded(view, view.discs(path, radii), colour, 0.08, 0.2)
    pod.paint(0.1 + 0.08 * noise(pod.x, pod.y, 0.012, 3), "#f0ecc0")
    return pod


def soybean(plate: Plate) -> None:
    """A leaf of three leaflets with frogeye spots, two pods and some beans."""
    view, fork = plate.view, (-0.3, 0.16)
    stalks = [curve((-0.24, 0.56), (-0.29, 0.36), fork, (-0.3, 0.02))]
    beans = [(0.36, 0.48), (0.5, 0.45), (0.74, 0.46)]
    _lay(
        plate,
        _tube(view, stalks, 0.028, "#86a845", 0.2),
        _leaflet(view, fork, np.pi + 0.08, 0.6, 4),
        _leaflet(view, fork, -0.1, 0.6, 0),
        _leaflet(view, (-0.3, 0.06), -1.55, 0.63, 7),
        _pod(view, curve((0.52, -0.47), (0.42, -0.3), (0.42, -0.08), (0.47, 0.12), (0.56, 0.28)), "#93b545"),
        _pod(view, curve((0.52, -0.47), (0.66, -0.36), (0.75, -0.17), (0.79, 0.04), (0.77, 0.24)), "#c2a659"),
        _tube(view, [curve((0.52, -0.46), (0.51, -0.51), (0.47, -0.55))], 0.026, "#7c8a3c"),
        Surface.rounded(view, view.lines([[at, np.add(at, (0.02, -0.01))] for at in beans], 0.1), "#e6c982", 0.05, 0.4),
    )


def clinic(plate: Plate) -> None:
    """A stethoscope and a thermometer."""
    view, chest = plate.view, (0.3, -0.16)
    right_arm = curve((0.08, -0.47), (0.21, -0.4), (0.22, -0.2), (0.18, -0.04))
    arms = [right_arm * (side, 1) - (0.5, 0) for side in (-1, 1)]
    yoke = curve((-0.69, -0.07), (-0.62, 0.09), (-0.5, 0.15), (-0.38, 0.09), (-0.31, -0.07))
    hose = curve((-0.5, 0.16), (-0.46, 0.36), (-0.22, 0.5), (0.1, 0.45), (0.27, 0.26), (0.3, 0.1))
    disc = Surface.rounded(view, view.discs([chest], 0.19), STEEL, 0.04, 0.7)
    disc.paint(view.discs([chest], 0.145), INK)
    disc.paint(view.discs([chest], 0.13), "#f4f7f8")
    cross = [[np.add(chest, arm), np.subtract(chest, arm)] for arm in ((0.06, 0), (0, 0.06))]
    disc.paint(view.lines(cross, 0.048), "#2f8f6b")
    glass = _tube(view, [np.array([(0.68, -0.43), (0.68, 0.4)])], 0.13, "#f6f9fa", 0.6)
    glass.paint(view.lines([[(0.665, -0.22), (0.665, 0.36)]], 0.026) + view.discs([(0.672, 0.38)], 0.042), "#d5483c")
    glass.paint(view.lines([[(0.695, y), (0.725, y)] for y in np.linspace(-0.38, 0.26, 9)], 0.008), INK)
    _lay(
        plate,
        _tube(view, [*arms, np.array([chest, (0.3, 0.12)])], 0.036, STEEL, 0.8),
        Surface.rounded(view, view.discs([arm[0] for arm in arms], 0.045), INK, 0.045, 0.5),
        _tube(view, [yoke, hose], 0.062, "#2f6f8f"),
        disc,
        glass,
    )
