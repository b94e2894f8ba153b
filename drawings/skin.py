"""What disease does to the outside of an apple."""

from dataclasses import dataclass

import numpy as np

from drawings.canvas import Array, Mark, Point, Surface, bell, dots, heading, noise, ramp, scatter

CHEEK = (0.12, 0.14)

# The colours of a lesion: at its centre, half way out, and at its edge.
BROWN = ("#7a4620", "#8d5526", "#6f3d1b")
TAN = ("#b98a48", "#bb8846", "#9c6a30")
BLACK = ("#221a16", "#35251b", "#5c3a1e")
DARK = ("#40281a", "#61381c", "#7d4a20")
TARGET = ("#dcb56c", "#a96f30", "#5f3318")
COOKED = ("#a8733c", "#9c6430", "#ad7a3c")


@dataclass(frozen=True)
class Lesion:
    """A diseased patch. Calling it paints it."""

    at: Point = CHEEK
    size: float = 0.52  # its radius, along the skin
    colours: tuple[str, str, str] = BROWN
    ragged: float = 0.015
    fade: float = 0.025
    sunk: float = 0.0
    gloss: float = 0.22
    rings: float = 0.0
    seed: int = 0

    def reach(self, apple: Surface) -> Array:
        """0 at the centre and 1 at the edge, measured over a sphere so that the patch curves with the fruit."""
        x, y, (a, b) = apple.x, apple.y, self.at
        z, c = np.sqrt(np.maximum(1.1 - x * x - y * y, 0)), max(1.1 - a * a - b * b, 0) ** 0.5
        reach = np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2) / self.size
        wobble = noise(x, y, 0.75 * self.size, self.seed) + 0.3 * noise(x, y, 0.22 * self.size, self.seed + 1)
        return reach * np.exp(self.ragged * wobble)

    def __call__(self, apple: Surface) -> None:
        reach = self.reach(apple)
        inside = ramp(reach, 1 + self.fade, 1 - self.fade)
        mottle = noise(apple.x, apple.y, 0.12, self.seed + 2) + 0.6 * noise(apple.x, apple.y, 0.025, 3)
        centre, middle, edge = self.colours
        apple.paint(0.25 * ramp(reach, 1.16, 0.98), "#b98a2e")
        apple.paint(inside, edge, self.gloss)
        apple.paint(inside * ramp(reach + 0.03 * mottle, 0.95, 0.6), middle)
        apple.paint(inside * ramp(reach + 0.04 * mottle, 0.55, 0.2), centre)
        apple.paint(inside * (0.05 + 0.03 * mottle + self.rings * (1 + np.sin(24 * reach + 0.3 * mottle))), "#2b170b")
        apple.paint(0.25 * inside * dots(apple.x, apple.y, 0.11, 0.009, 4), "#d8b67c")
        apple.emboss(0.00025 * inside * mottle - self.sunk * self.size * ramp(reach, 1.08, 0.35))


def halo(lesion: Lesion, colour: str, width: float = 0.7) -> Mark:
    def mark(apple: Surface) -> None:
        reach = lesion.reach(apple) + 0.03 * noise(apple.x, apple.y, 0.04, 11)
        apple.paint(0.95 * ramp(reach, 1 + 1.25 * width, 1 + 0.6 * width), colour)
        lesion(apple)

    return mark


def spots(places: Array, size: float, ring: str = "") -> Mark:
    """Small, dry, dark spots, each with a pore at its centre."""

    def mark(apple: Surface) -> None:
        view, radii = apple.view, size * np.random.default_rng(1).uniform(0.65, 1.2, len(places))
        if ring:
            apple.paint(0.85 * view.blur(view.discs(places, 1.8 * radii), 0.45 * size), ring)
        rough = ramp(view.blur(view.discs(places, radii), 0.3 * size) + 0.07 * noise(apple.x, apple.y, 0.03), 0.4, 0.6)
        apple.paint(rough, "#3b2416", gloss=0.05)
        apple.paint(0.7 * view.blur(view.discs(places, 0.25 * radii), 0.1 * size), "#a07c4c")
        apple.emboss(-0.12 * size * view.blur(rough, 0.3 * size))

    return mark


def spread(count: int, radius: float = 0.74, centre: Point = (0.04, 0.14)) -> Array:
    """Places that look random but never touch: a sunflower's pattern, shaken."""
    order = np.arange(count)
    places = centre + radius * np.sqrt((order + 0.1) / count)[:, None] * heading(2.4 * order)
    return places + scatter((0, 0), 0.45 * radius / count**0.5, count, 3) * (order > 0)[:, None]


def pore(at: Point) -> Mark:
    def mark(apple: Surface) -> None:
        reach = np.hypot(apple.x - at[0], apple.y - at[1])
        apple.paint(0.6 * ramp(reach, 0.055, 0.025), "#3f2410")
        apple.paint(ramp(reach, 0.028, 0.018), "#f3e2b4")
        apple.emboss(0.006 * bell(reach, 0.025))

    return mark


def wound(at: Point = CHEEK, size: float = 0.13) -> Mark:
    """A puncture, with a lip of torn skin."""

    def mark(apple: Surface) -> None:
        x, y = apple.x - at[0], apple.y - at[1]
        along, across = 0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y
        reach = np.hypot(along / 1.35, (across + 0.25 * along**2 / size) / 0.62) / size + 0.06 * noise(x, y, 0.09, 5)
        apple.paint(0.6 * ramp(reach, 1.7, 1.1), "#3f2410")
        apple.paint(ramp(reach + 0.015 * noise(x, y, 0.025, 6), 1.24, 1.14), "#cfa968", gloss=0)
        apple.paint(ramp(reach, 1.0, 0.9), "#5a3416")
        apple.paint(ramp(reach + across / size, 0.9, 0.1) * (reach < 0.95), "#150b05")
        apple.emboss(size * (0.05 * bell(reach - 1.15, 0.25) - 0.2 * ramp(reach, 1.05, 0.5)))

    return mark


def wrinkles(lesion: Lesion, depth: float, spacing: float) -> Mark:
    def mark(apple: Surface) -> None:
        reach = lesion.reach(apple)
        # Mostly one way, since folds in rings would be taken for a pattern of mould.
        phase = (0.5 * reach * lesion.size + 0.7 * apple.y - 0.4 * apple.x) / spacing
        phase = phase + 0.6 * noise(apple.x, apple.y, 3.5 * spacing, 12)
        folds = np.sqrt(np.sin(np.pi * phase) ** 2 + 0.03) - 0.8
        where = ramp(reach, 1.0, 0.85) * ramp(reach, 0.03, 0.2) * ramp(noise(apple.x, apple.y, 0.16, 13), -2.2, 0.5)
        apple.emboss(depth * folds * where)
        apple.paint(-folds * where * 3 * depth / spacing, "#2b170b")

    return mark


def leathery(lesion: Lesion) -> Mark:
    def mark(apple: Surface) -> None:
        inside, grain = ramp(lesion.reach(apple), 1.0, 0.85), noise(apple.x, apple.y, 0.035, 23)
        apple.paint(inside * (0.3 + 0.1 * grain + 0.1 * noise(apple.x, apple.y, 0.25, 24)), "#7d6244")
        apple.emboss(0.0014 * inside * grain)

    return mark


def cork(lesion: Lesion) -> Mark:
    def mark(apple: Surface) -> None:
        x, y, inside = apple.x, apple.y, ramp(lesion.reach(apple), 0.97, 0.88)
        seams = np.maximum(bell(noise(x, y, 0.14, 14), 0.2), bell(noise(x, y, 0.17, 15), 0.16))
        apple.paint(inside, "#b79460", gloss=0)
        apple.paint(inside * (0.25 + 0.2 * noise(x, y, 0.03, 16)), "#7a5630")
        apple.paint(0.8 * inside * seams, "#46290f")
        apple.emboss(inside * (0.012 - 0.005 * seams + 0.001 * noise(x, y, 0.03, 17)))

    return mark


def crack_paths(at: Point = CHEEK, length: float = 0.44) -> list[Array]:
    rng = np.random.default_rng(4)
    steps = [heading(angle + rng.normal(0, 0.38, 9)) * length / 9 for angle in (-0.9, 2.3, 0.7)]
    return [np.vstack([at, at + np.cumsum(step, axis=0)]) for step in steps]


def cracks(at: Point = CHEEK, length: float = 0.44) -> Mark:
    def mark(apple: Surface) -> None:
        pieces = [path[step : step + 2] for path in crack_paths(at, length) for step in range(9)]
        widths = np.tile(np.linspace(0.075, 0.012, 9), 3)
        split = apple.view.lines(pieces, widths)
        apple.paint(apple.view.lines(pieces, widths * 1.6), "#dcbb7e", gloss=0)
        apple.paint(split, "#22120a")
        apple.emboss(-0.02 * apple.view.blur(split, 0.012))

    return mark


def parchment(lesion: Lesion) -> Mark:
    """Thin, papery skin, in flat facets between sharp creases."""

    def mark(apple: Surface) -> None:
        inside, rng = ramp(lesion.reach(apple), 1.0, 0.7), np.random.default_rng(5)
        creases, waver = np.zeros_like(inside), 0.008 * noise(apple.x, apple.y, 0.14, 19)
        for (x, y), (a, b) in zip(scatter(lesion.at, lesion.size, 60, 6), heading(rng.uniform(0, 7, 60)), strict=True):
            across = (apple.x - x) * a + (apple.y - y) * b + waver
            near = bell(np.hypot(apple.x - x, apple.y - y), 0.17)
            apple.emboss(rng.choice([-0.42, 0.42]) * abs(across) * near * inside)
            creases = np.maximum(creases, bell(across, 0.006) * ramp(near, 0.3, 0.8))
        apple.paint(0.85 * inside, "#d3b482", gloss=0.15)
        apple.paint(0.6 * inside * creases, "#f7ebcf")

    return mark


def drops(places: list[Point], size: float = 0.075, colour: str = "#dfae4c") -> Mark:
    """Beads of juice, each narrowing upwards to where it ran from."""

    def mark(apple: Surface) -> None:
        t = np.linspace(0, 1, 16)
        centres = [(x, y - 2.1 * size * step) for x, y in places for step in t]
        mask = apple.view.discs(centres, np.tile(size * (1 - 0.85 * t), len(places)))
        juice = Surface.rounded(apple.view, mask, colour, size, gloss=1)
        juice.paint(0.7 * ramp(apple.view.blur(mask, size / 8), 0.95, 0.5), "#7a4a18")
        juice.cover = 0.8 * mask
        juice.paint(apple.view.blur(apple.view.discs(np.add(places, 0.35 * size), 0.4 * size), size / 4), "#fbe3a0")
        juice.paint(apple.view.discs(np.subtract(places, 0.35 * size), 0.22 * size), "#ffffff")
        apple.add(juice, 0.012)

    return mark


def wet(lesion: Lesion) -> Mark:
    def mark(apple: Surface) -> None:
        inside = ramp(lesion.reach(apple), 1, 0.7)
        apple.emboss(0.02 * inside * noise(apple.x, apple.y, 0.3, 18))
        apple.gloss = apple.gloss + inside * (1.05 - apple.gloss)

    return mark
