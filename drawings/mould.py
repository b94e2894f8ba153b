"""What grows on a lesion: threads, cushions, pustules, pin heads and hard black bodies."""

import numpy as np

from drawings.canvas import Array, Mark, Point, Surface, heading, noise, ramp, scatter

# The colours of a growth: its rim, and its ripe middle.
WHITE = ("#ffffff", "#f6f2e6")
GREY = ("#cfcdc8", "#989692")
DARK_GREY = ("#62655f", "#2c2f2d")
BROWN = ("#dcc39a", "#9a7344")
BLUE_GREEN = ("#f6f8f0", "#5b978c")
SALMON = ("#fbb48c", "#f58a62")


def rings(at: Point, radii: tuple[float, ...], spacing: float) -> Array:
    places = np.vstack([at + r * heading(np.arange(0, 1, 1 / round(6.3 * r / spacing)) * 2 * np.pi + r) for r in radii])
    return places + scatter((0, 0), spacing / 6, len(places), 2)


def cushions(places: Array, size: float, colours: tuple[str, str], gloss: float = 0.0) -> Mark:
    """Powdery mounds of spores; slimy ones if they have a gloss."""

    def mark(apple: Surface) -> None:
        view, radii = apple.view, size * np.random.default_rng(2).uniform(0.7, 1.25, len(places))
        grain = noise(apple.x, apple.y, size / 4, 20) * (0.15 if gloss else 1)
        body = view.blur(view.discs(places, radii), size / 3) * (1 + 0.13 * grain)
        growth = Surface.rounded(view, ramp(body, 0.35, 0.6), colours[0], 0.7 * size, gloss)
        growth.paint(ramp(view.blur(body, size / 3) + 0.07 * grain, 0.52, 0.9), colours[1])
        domes = view.blur(view.discs(places, 0.5 * radii), size / 3)
        growth.relief = 0.55 * growth.relief + size * (0.3 * domes + 0.012 * grain)
        apple.add(growth, size / 5)

    return mark


def _threads(roots: Array, at: Point, length: float, rng: np.random.Generator) -> Array:
    """Curved hairs (count, points, 2) that lean away from the middle of the growth."""
    outward = np.arctan2(*(roots - at).T[::-1]) + rng.normal(0, 0.7, len(roots))
    turns = outward[:, None] + rng.normal(0, 0.3, (len(roots), 1)) * np.arange(5)
    steps = heading(turns) * rng.uniform(0.1, 0.25, (len(roots), 1, 1)) * length
    return roots[:, None] + np.cumsum(steps, axis=1) - steps[:, :1]


def fluff(at: Point, size: float, colours: tuple[str, str]) -> Mark:
    """A woolly mat."""

    def mark(apple: Surface) -> None:
        view, rng = apple.view, np.random.default_rng(3)
        tufts = scatter(at, 0.55 * size, 22, 4)
        tufts = np.vstack([tufts, scatter(at, 1.05 * size, 30, 11)])
        body = view.blur(view.discs(tufts, np.linspace(0.3, 0.05, 52) * size), 0.09 * size)
        hairs = [
            view.lines(_threads(tufts.repeat(24, 0) + scatter((0, 0), size / 5, 1248, seed), at, size / 4, rng), 0.002)
            for seed in (5, 6)
        ]
        wool = Surface.flat(view, np.clip(body + 0.55 * hairs[0] + 0.35 * hairs[1], 0, 1), colours[0])
        wool.paint(ramp(view.blur(body, 0.15 * size), 0.45, 0.95) * (1 - 0.5 * hairs[1]), colours[1])
        wool.emboss(size * (0.1 * view.blur(body, 0.1 * size) + 0.008 * noise(apple.x, apple.y, size / 3.5, 21)))
        apple.add(wool, 0.015)

    return mark


def pins(at: Point, size: float, count: int = 230) -> Mark:
    """Mucor's coarse white whiskers, each with a black head."""

    def mark(apple: Surface) -> None:
        view = apple.view
        stems = _threads(scatter(at, 0.75 * size, count, 8), at, 0.55 * size, np.random.default_rng(9))
        felt = view.blur(view.discs([at], 0.7 * size), 0.2 * size)
        apple.add(Surface.flat(view, np.maximum(0.85 * view.lines(stems, 0.005), 0.75 * felt), "#f4f2ea"), 0.01)
        apple.above.append(Surface.rounded(view, view.discs(stems[:, -1], 0.011), "#17151a", 0.011, 0.5))

    return mark


def sclerotia(places: Array, size: float = 0.055) -> Mark:
    def mark(apple: Surface) -> None:
        lumps = places.repeat(3, 0) + scatter((0, 0), size, 3 * len(places), 10)
        bodies = Surface.rounded(apple.view, apple.view.discs(lumps, 0.75 * size), "#221e1f", size, 0.5)
        bodies.emboss(0.002 * noise(apple.x, apple.y, 0.035, 22))
        apple.add(bodies)

    return mark
