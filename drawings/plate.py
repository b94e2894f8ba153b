"""Lays subjects out on a square plate, which runs from -1 to 1 each way."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from drawings.canvas import Point, Subject, View, bell, blend, ramp, rgb
from drawings.props import INK

PAPER, PAPER_EDGE = "#f1eee3", "#dcdccb"


class Plate:
    def __init__(self, size: int) -> None:
        self.view = View((0, 0), 1, size)
        self.x, self.y = self.view.grid()
        self.colour = blend(rgb(PAPER), rgb(PAPER_EDGE), ramp(np.hypot(self.x, self.y + 0.15), 0.4, 1.7))

    def place(self, subject: Subject, at: Point = (0, 0.02), scale: float = 0.8) -> None:
        """Stands a fruit on the table, with its centre at `at` and a radius of `scale`."""
        x, y = (self.x - at[0]) / scale, (self.y - at[1]) / scale
        shadow = 0.42 * bell(np.hypot((x - 0.16) / 0.9, (y - 0.93) / 0.17), 1)
        self.colour = blend(self.colour, rgb("#4d4630"), shadow)
        self.colour = blend(self.colour, *subject(self._window((0, 0), at, scale)).lit())

    def magnify(self, subject: Subject, focus: Point, scale: float, at: Point, radius: float) -> None:
        """Holds a lens at `at`, in which the subject's `focus` is seen at `scale`."""
        reach = np.hypot(self.x - at[0], self.y - at[1])
        shadow = ramp(np.hypot(self.x - at[0] - 0.02, self.y - at[1] - 0.035), radius + 0.1, radius - 0.02)
        self.colour = blend(self.colour, rgb("#2e2818"), 0.4 * shadow)
        self.stroke([np.add(at, 0.72 * radius), np.add(at, radius + 0.2)], 0.1, INK)
        close = blend(rgb(PAPER), *subject(self._window(focus, at, scale)).lit())
        for edge, colour in ((0.042, rgb(INK)), (0.012, rgb("#ffffff")), (0, close)):
            self.colour = blend(self.colour, colour, ramp(reach - radius - edge, self.view.pixel, -self.view.pixel))

    def stroke(self, path: list, width: float, colour: str) -> None:
        self.colour = blend(self.colour, rgb(colour), self.view.lines([path], width))

    def image(self) -> Image.Image:
        return Image.fromarray((np.clip(self.colour, 0, 1) * 255).round().astype(np.uint8))

    def _window(self, focus: Point, at: Point, scale: float) -> View:
        return View((focus[0] - at[0] / scale, focus[1] - at[1] / scale), 1 / scale, self.view.size)


Drawing = Callable[[Plate], None]


def alone(subject: Subject, at: Point = (0, 0.04), scale: float = 0.8) -> Drawing:
    return lambda plate: plate.place(subject, at, scale)


def magnified(subject: Subject, focus: Point, scale: float = 1.45) -> Drawing:
    """The fruit, and in front of it a lens on the part that matters."""

    def draw(plate: Plate) -> None:
        plate.place(subject, (-0.36, -0.27), 0.55)
        plate.magnify(subject, focus, scale, (0.33, 0.33), 0.56)

    return draw


def pair(outside: Subject, inside: Subject) -> Drawing:
    def draw(plate: Plate) -> None:
        plate.place(outside, (-0.25, -0.14), 0.66)
        plate.place(inside, (0.47, 0.46), 0.44)

    return draw


def three(left: Subject, right: Subject, back: Subject) -> Drawing:
    """For an answer that comes in many looks, which one fruit would narrow down."""

    def draw(plate: Plate) -> None:
        # The top right corner stays empty, since the page puts a button there.
        plate.place(back, (-0.06, -0.38), 0.49)
        plate.place(left, (-0.49, 0.47), 0.47)
        plate.place(right, (0.49, 0.47), 0.47)

    return draw
