"""What disease does to the inside of an apple. Rots start from the right cheek of the cut face."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from drawings.canvas import Array, Mark, Surface, bell, dots, noise, ramp, scatter
from drawings.skin import BROWN


@dataclass(frozen=True)
class Rot:
    """Rotten flesh. Calling it paints it."""

    shape: Literal["rounded", "conical", "irregular"] = "rounded"
    depth: float = 0.62
    colours: tuple[str, str, str] = BROWN
    fade: float = 0.02
    opacity: float = 1.0

    def reach(self, half: Surface) -> Array:
        """0 where the rot began and 1 at its edge."""
        inward, along = (1 - half.x) / self.depth, (half.y + 0.02) / self.depth
        wobble = noise(half.x, half.y, 0.34, 31) + 0.25 * noise(half.x, half.y, 0.1, 32)
        if self.shape == "conical":
            return inward + np.hypot(along, 0.03) * 1.3 + 0.012 * wobble
        if self.shape == "irregular":
            return np.hypot(inward, 0.9 * along) * np.exp(
                0.13 * wobble + 0.16 * np.sin(8 * np.arctan2(along, inward) + 1)
            )
        return np.hypot((inward - 0.25) / 0.75, along / 0.8) + 0.008 * wobble

    def inside(self, half: Surface) -> Array:
        return ramp(self.reach(half), 1 + self.fade, 1 - self.fade)

    def __call__(self, half: Surface) -> None:
        reach, inside = self.reach(half), self.inside(half) * self.opacity
        grain = noise(half.x, half.y, 0.1, 33) + 0.8 * noise(half.x, half.y, 0.02, 34)
        start, middle, edge = self.colours
        half.paint(inside, edge)
        half.paint(inside * ramp(reach + 0.04 * grain, 0.98, 0.75), middle)
        half.paint(inside * ramp(reach + 0.05 * grain, 0.65, 0.15), start)
        half.paint(inside * (0.06 + 0.035 * grain), "#2b170b")
        half.paint(0.8 * inside * ramp(half.view.blur(half.cover, 0.02), 0.97, 0.8), "#3f2410")
        half.emboss(0.0004 * inside * grain)


def porous(rot: Rot, spacing: float = 0.085) -> Mark:
    def mark(half: Surface) -> None:
        holes = dots(half.x, half.y, spacing, spacing / 4.5, 35) * ramp(rot.reach(half), 0.95, 0.85)
        half.paint(0.55 * holes, "#3a200e")
        half.emboss(-0.006 * holes)

    return mark


def crumbly(rot: Rot) -> Mark:
    def mark(half: Surface) -> None:
        inside = ramp(rot.reach(half), 0.97, 0.85)
        splits = bell(noise(half.x, half.y, 0.22, 36), 0.12) * inside
        half.paint(0.85 * splits, "#2f1a0b")
        half.emboss(0.0014 * inside * noise(half.x, half.y, 0.03, 37) - 0.005 * splits)

    return mark


def sheen(rot: Rot, strength: float, size: float) -> Mark:
    """Light caught by wet flesh, in glints about `size` across."""

    def mark(half: Surface) -> None:
        inside = ramp(rot.reach(half), 1.0, 0.75)
        half.emboss(0.085 * size * inside * noise(half.x, half.y, size, 38))
        half.gloss = half.gloss + strength * inside

    return mark


def glassy(rot: Rot) -> Mark:
    """Water-soaked flesh, like wet paper: darker, with light glowing in its depth and the veins showing through."""

    def mark(half: Surface) -> None:
        inside, reach = rot.inside(half), rot.reach(half)
        half.paint(0.55 * inside * ramp(reach, 0.55, 0.95), "#7d7038")
        half.paint(0.8 * inside * bell(np.hypot(half.x - 0.72, 0.7 * (half.y - 0.14)), 0.24), "#f6dc7c")
        # Veins fan out from the core, in bearings that waver a little.
        bearing = np.arctan2(half.y, half.x + 0.1) + 0.025 * noise(half.x, half.y, 0.25, 44)
        half.paint(0.3 * inside * bell(noise(bearing, 0.2 * half.x, 0.14, 39), 0.2), "#fbf3d0")
        half.emboss(0.013 * inside * noise(half.x, half.y, 0.3, 45))
        half.gloss = half.gloss + 0.6 * inside

    return mark


def mouldy_core(half: Surface) -> None:
    reach = np.hypot(half.x / 0.46, (half.y - 0.05) / 0.54) + 0.07 * noise(half.x, half.y, 0.2, 40)
    half.paint(ramp(reach, 1.08, 0.9), "#a9743a")
    half.paint(ramp(reach + 0.06 * noise(half.x, half.y, 0.03, 41), 0.95, 0.5), "#4f3018")
    tufts = half.view.discs(scatter((0, 0.04), 0.23, 70, 42), 0.03)
    half.paint(half.view.blur(tufts, 0.015) * (0.8 + 0.2 * noise(half.x, half.y, 0.015, 43)), "#8b8d88")
