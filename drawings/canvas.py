"""Coordinates, textures, and a surface that is painted first and lit afterwards.

Lengths are in apple radii, x runs right and y down. A mask is an array (rows, columns) from 0 to 1.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

Array = Any  # a float32 array, or a number that stands for a constant one
Point = tuple[float, float]

LIGHT = np.array([-0.48, -0.58, 0.66], np.float32)
HALFWAY = np.array([-0.30, -0.36, 0.883], np.float32)
SHADOW_TINT = np.array([0.62, 0.50, 0.42], np.float32)


def rgb(colour: str) -> Array:
    return np.array(ImageColor.getrgb(colour), np.float32) / 255


def ramp(value: Array, start: Array, end: Array) -> Array:
    """Rises smoothly from 0 at `start` to 1 at `end`, which may be the smaller."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def bell(value: Array, width: float) -> Array:
    return np.exp(-np.square(np.clip(value / width, -6, 6)))


def blend(under: Array, over: Array, mask: Array) -> Array:
    return under + (over - under) * np.clip(mask, 0, 1)[..., None].astype(np.float32)


@cache
def _lattice() -> Array:
    smooth = ndimage.gaussian_filter(np.random.default_rng(7).normal(size=(768, 768)), 5, mode="wrap")
    return (smooth / smooth.std()).astype(np.float32)


def noise(x: Array, y: Array, size: float, seed: int = 0) -> Array:
    """Smooth noise of unit spread, with blobs about `size` across."""
    at = [(y * (14 / size) + seed * 131.7) % 767, (x * (14 / size) + seed * 71.3) % 767]
    return ndimage.map_coordinates(_lattice(), at, order=1)


def dots(x: Array, y: Array, spacing: float, radius: float, seed: int = 0) -> Array:
    """A mask of scattered dots of uneven size, at most one in each square of a slanted grid."""
    u, v = (0.87 * x + 0.5 * y) / spacing, (0.87 * y - 0.5 * x) / spacing
    chance = np.random.default_rng(seed).random((3, 64, 64), np.float32)
    across, down, size = chance[:, np.floor(u).astype(int) % 64, np.floor(v).astype(int) % 64]
    distance = np.hypot(u % 1 - 0.2 - 0.6 * across, v % 1 - 0.2 - 0.6 * down) * spacing
    return ramp(distance / (radius * (0.4 + size)), 1.1, 0.5) * (size > 0.25)


def scatter(centre: Point, radius: float, count: int, seed: int = 0) -> Array:
    """Points (count, 2) spread at random over a disc."""
    rng = np.random.default_rng(seed)
    return centre + radius * np.sqrt(rng.random((count, 1))) * heading(rng.uniform(0, 2 * np.pi, count))


def heading(angle: Array) -> Array:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


@dataclass(frozen=True)
class View:
    """A square window on a subject."""

    centre: Point
    reach: float  # from the centre to a side
    size: int  # pixels

    @property
    def pixel(self) -> float:
        return 2 * self.reach / self.size

    def grid(self) -> tuple[Array, Array]:
        steps = (np.arange(self.size, dtype=np.float32) + 0.5) * self.pixel - self.reach
        x, y = np.meshgrid(steps + self.centre[0], steps + self.centre[1])
        return x, y

    def blur(self, mask: Array, radius: float) -> Array:
        width = max(1, round(radius / self.pixel)) * 2 + 1
        return ndimage.uniform_filter(ndimage.uniform_filter(mask, width), width)

    def discs(self, points: Iterable[Point], radii: Array) -> Array:
        centres = np.array(list(points))
        return self.lines(centres[:, None], 2 * np.asarray(radii))

    def filled(self, outline: Array) -> Array:
        image = Image.new("L", (2 * self.size,) * 2)
        ImageDraw.Draw(image).polygon(self._doubled(outline), 255)
        return np.asarray(image.reduce(2), np.float32) / 255

    def lines(self, paths: Collection[Array], widths: Array) -> Array:
        """A mask of strokes with round ends. It is drawn at twice the size, since Pillow's edges are jagged."""
        image = Image.new("L", (2 * self.size,) * 2)
        pen = ImageDraw.Draw(image)
        for path, width in zip(paths, np.broadcast_to(widths, len(paths)) * 2 / self.pixel, strict=True):
            points = self._doubled(path)
            pen.line(points, 255, max(1, round(width)))
            for point in points if width > 3 or len(points) == 1 else ():
                pen.circle(point, width / 2, 255)
        return np.asarray(image.reduce(2), np.float32) / 255

    def _doubled(self, path: Array) -> list[Point]:
        return [tuple(point) for point in ((np.asarray(path) - self.centre + self.reach) * 2 / self.pixel)]


@dataclass
class Surface:
    """What a view shows, before the light falls on it."""

    view: View
    x: Array
    y: Array
    cover: Array  # where there is anything at all
    normal: Array  # (rows, columns, 3): the large form
    colour: Array  # (rows, columns, 3)
    relief: Array  # small heights on top of the form
    gloss: Array
    hollow: Array = 0.0  # where the light hardly reaches, whatever the paint
    above: list["Surface"] = field(default_factory=list)

    @classmethod
    def flat(cls, view: View, cover: Array, colour: str, gloss: float = 0.0) -> "Surface":
        zero = np.zeros_like(cover)
        facing = np.stack([zero, zero, zero + 1], axis=-1)
        return cls(view, *view.grid(), cover, facing, zero[..., None] + rgb(colour), zero, zero + gloss)

    @classmethod
    def rounded(cls, view: View, cover: Array, colour: str, thickness: float, gloss: float = 0.2) -> "Surface":
        """A shape blown up like a cushion."""
        surface = cls.flat(view, cover, colour, gloss)
        inside = np.minimum(ndimage.distance_transform_edt(cover > 0.5) * view.pixel, thickness).astype(np.float32)
        surface.relief = view.blur(np.sqrt(inside * (2 * thickness - inside)), thickness / 5)
        return surface

    def copy(self) -> "Surface":
        return replace(self, above=list(self.above))

    def paint(self, mask: Array, colour: str, gloss: float | None = None) -> None:
        self.colour = blend(self.colour, rgb(colour), mask)
        if gloss is not None:
            self.gloss = self.gloss + (gloss - self.gloss) * np.clip(mask, 0, 1)

    def emboss(self, heights: Array) -> None:
        self.relief = self.relief + heights

    def add(self, thing: "Surface", height: float = 0.02) -> None:
        """Lays a separately lit thing on top, with its shadow."""
        offset = height / self.view.pixel
        shadow = ndimage.shift(self.view.blur(thing.cover, height), (offset, 0.7 * offset), order=0)
        self.paint(0.45 * shadow, "#24140a")
        self.above.append(thing)

    def lit(self) -> tuple[Array, Array]:
        """The finished colours, and the mask that they cover."""
        down, across = np.gradient(self.relief, self.view.pixel)
        normal = self.normal - np.stack([across, down, np.zeros_like(down)], axis=-1)
        normal = (normal / np.linalg.norm(normal, axis=-1, keepdims=True)).astype(np.float32)
        colour = self.colour * blend(SHADOW_TINT, np.float32(1.09), ramp(normal @ LIGHT, -0.55, 1.1))
        colour = blend(colour, rgb("#24180a"), np.asarray(self.hollow))
        bounce = ramp(normal[..., 0] * 0.7 + normal[..., 1] * 0.7, 0.72, 1.05)
        glint = normal @ HALFWAY
        shine = self.gloss * (0.3 * ramp(glint, 0.86, 1.03) + 0.62 * ramp(glint, 0.975, 1.0))
        colour, cover = blend(colour, rgb("#fffdf4"), shine + 0.1 * bounce), self.cover
        for thing in self.above:
            top, mask = thing.lit()
            cover = cover + mask * (1 - cover)
            colour = blend(colour, top, mask / np.maximum(cover, 1e-4))
        return colour, cover


Subject = Callable[[View], Surface]
Mark = Callable[[Surface], None]
