"""Colours for clusters that stay apart for colour-blind readers, and between regions that touch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .arrays import Floats
from .neighbours.graph import Graph

# From the colour-blind-safe sets of Okabe and Ito and of Paul Tol. Grey is kept for features that are left out.
FIRST_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#0072b2", "#d55e00", "#882255")
MOST_COLOURS = 64
# A difference in CIELAB that is plain at a glance.
ENOUGH_CONTRAST = 18.0

_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
# Linear RGB as seen with normal vision, protanopia and deuteranopia (Machado, Oliveira and Fernandes 2009).
_VISIONS = (
    np.eye(3),
    np.array([[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]]),
    np.array([[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]]),
)


def cluster_colours(count: int, touching: Graph | None = None) -> list[str]:
    """A colour for each cluster. Up to eight clusters always get the same ones, so maps can be compared."""
    if touching is None or count <= len(FIRST_COLOURS):
        colours = palette(min(count, 4 * MOST_COLOURS))
        return [colours[label % len(colours)] for label in range(count)]
    return further_colours((), touching)


def further_colours(given: Sequence[str], touching: Graph) -> list[str]:
    """A colour for each cluster of the graph. The first ones have theirs already."""
    count, colours = touching.shape[0], tuple(dict.fromkeys([*palette(MOST_COLOURS), *given]))
    contrast = np.minimum(contrasts(colours, colours[:MOST_COLOURS]), ENOUGH_CONTRAST)
    # Contrast with the neighbours comes first; then the least used colour, and then the earliest.
    chosen = np.array([*map(colours.index, given), *[0] * (count - len(given))], np.intp)
    wear = np.bincount(chosen[: len(given)], minlength=MOST_COLOURS)[:MOST_COLOURS] / count
    for label in range(len(given), count):
        beside = touching.indices[touching.indptr[label] : touching.indptr[label + 1]]
        score = contrast[chosen[beside[beside < label]]].min(axis=0, initial=ENOUGH_CONTRAST)
        chosen[label] = np.argmax(score - wear)
        wear[chosen[label]] += 1 / count
    return [colours[index] for index in chosen.tolist()]


@lru_cache(maxsize=8)
def palette(count: int) -> tuple[str, ...]:
    """The first colours, and then again and again the one that differs most from all so far."""
    colours = list(FIRST_COLOURS[:count])
    if count > len(colours):
        levels = np.arange(34, 256, 17)
        grid = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
        seen = _as_seen(grid.astype(float))
        lightness, chroma = seen[0, :, 0], np.hypot(seen[0, :, 1], seen[0, :, 2])
        # Light enough to be shaded, and neither greyish nor garish.
        usable = (lightness > 42) & (lightness < 90) & (chroma > 20) & (chroma < 62)
        grid, seen = grid[usable], seen[:, usable]
        nearest = _least_difference(seen, _as_seen(_rgb(FIRST_COLOURS))).min(axis=1)
        while len(colours) < count:
            best = int(nearest.argmax())
            colours.append("#{:02x}{:02x}{:02x}".format(*grid[best]))
            nearest = np.minimum(nearest, _least_difference(seen, seen[:, [best]])[:, 0])
    return tuple(colours)


def contrasts(colours: tuple[str, ...], others: tuple[str, ...]) -> Floats:
    """The CIELAB difference of each pair of colours, for the kind of vision that tells them apart least."""
    return _least_difference(_as_seen(_rgb(colours)), _as_seen(_rgb(others)))


def _rgb(colours: tuple[str, ...]) -> Floats:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], float)


def _as_seen(rgb: Floats) -> Floats:
    """CIELAB coordinates: visions x colours x 3."""
    linear = np.where(rgb <= 10, rgb / 255 / 12.92, ((rgb / 255 + 0.055) / 1.055) ** 2.4)
    xyz = np.stack([np.clip(linear @ vision.T, 0, 1) for vision in _VISIONS]) @ _TO_XYZ.T / _TO_XYZ.sum(axis=1)
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _least_difference(colours: Floats, others: Floats) -> Floats:
    return np.linalg.norm(colours[:, :, None] - others[:, None], axis=-1).min(axis=0)
