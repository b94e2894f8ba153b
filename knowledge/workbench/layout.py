"""Where each variable stands in the picture of a network: causes above their effects."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from engine.model import topological_order

MOST_NODES = 150
PER_LINE = 8
WIDTH, HEIGHT = 128, 40
STEP_X, STEP_Y, LAYER_GAP, MARGIN = 147, 54, 50, 12

Parents = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class DrawnNode:
    key: str
    x: int
    y: int
    top: int  # of its layer, which may have several lines
    bottom: int

    @property
    def centre(self) -> int:
        return self.x + WIDTH // 2


@dataclass(frozen=True)
class Edge:
    parent: str
    child: str
    path: str


@dataclass(frozen=True)
class Diagram:
    nodes: list[DrawnNode]
    edges: list[Edge]
    width: int
    height: int


def lay_out(parents: Parents) -> Diagram:
    lines = [_lines(layer) for layer in _layers(parents)]
    widest = max((len(line) for layer in lines for line in layer), default=1)
    nodes: dict[str, DrawnNode] = {}
    y = MARGIN
    for layer in lines:
        left = MARGIN + (widest - len(layer[0])) * STEP_X // 2
        top, bottom = y, y + (len(layer) - 1) * STEP_Y + HEIGHT
        for line in layer:
            nodes |= {key: DrawnNode(key, left + column * STEP_X, y, top, bottom) for column, key in enumerate(line)}
            y += STEP_Y
        y += LAYER_GAP
    edges = [Edge(parent, key, _curve(nodes[parent], nodes[key])) for key in parents for parent in parents[key]]
    width = 2 * MARGIN + (widest - 1) * STEP_X + WIDTH
    return Diagram(list(nodes.values()), edges, width, max(y - LAYER_GAP - STEP_Y + HEIGHT, 0) + MARGIN)


def _layers(parents: Parents) -> list[list[str]]:
    """Each variable one layer below its lowest parent, and under the middle of its parents to limit crossings."""
    depth: dict[str, int] = {}
    for key in topological_order({key: tuple(above) for key, above in parents.items()}):
        depth[key] = max((depth[parent] + 1 for parent in parents[key]), default=0)
    below = _children(parents)
    layers = defaultdict(list)
    for key, above in parents.items():
        just_above_children = min((depth[child] - 1 for child in below[key]), default=0)
        layers[depth[key] if above else just_above_children].append(key)
    across: dict[str, float] = {}
    for _, layer in sorted(layers.items()):
        layer.sort(key=lambda key: fmean([across[parent] for parent in parents[key]] or [0.5]))
        across |= {key: (place + 0.5) / len(layer) for place, key in enumerate(layer)}
    return [layer for _, layer in sorted(layers.items())]


def _children(parents: Parents) -> dict[str, list[str]]:
    children = defaultdict(list)
    for key, above in parents.items():
        for parent in above:
            children[parent].append(key)
    return children


def _lines(layer: list[str]) -> list[list[str]]:
    """A wide layer is dealt over several lines, which keeps each variable near its place across the page."""
    count = -(-len(layer) // PER_LINE)
    return [layer[start::count] for start in range(count)]


def _curve(parent: DrawnNode, child: DrawnNode) -> str:
    """Inside a layer an arrow runs down the gap between the columns, or it would seem to join the boxes it passed."""
    start, end = parent.centre, child.centre
    leaving, arriving = f"M{start} {parent.bottom}", ""
    if parent.y + HEIGHT < parent.bottom:
        start = parent.x + WIDTH + 4
        leaving = f"M{parent.x + WIDTH} {parent.y + HEIGHT // 2}H{start}V{parent.bottom}"
    if child.y > child.top:
        end = child.x - 11
        arriving = f"V{child.y + HEIGHT // 2}H{child.x}"
    middle = (parent.bottom + child.top) // 2
    return f"{leaving}C{start} {middle} {end} {middle} {end} {child.top}{arriving}"


def shown_part(parents: Parents, focus: str | None) -> dict[str, list[str]]:
    """The variable in focus with its parents and children, or else the whole network, up to `MOST_NODES`."""
    keys = [focus, *parents[focus], *_children(parents)[focus]] if focus else list(parents)
    kept = dict.fromkeys(keys[:MOST_NODES])
    return {key: [parent for parent in parents[key] if parent in kept] for key in kept}


def label_lines(name: str) -> list[str]:
    return textwrap.wrap(name, width=19, max_lines=2, placeholder="…") or [name]
