"""Kohonen's training of a self-organising map: each neuron learns from the rows that it, or a neighbour, wins.

A row pulls on a neuron by a Gaussian of that neuron's distance on the grid from the row's winner. The radius of the
Gaussian shrinks from epoch to epoch: a wide one orders the map, and a narrow one fits it to the data. A neuron's
vector is called its *code* here, as in Kohonen's "codebook", to tell it from the weights of the points.

An epoch takes O(n m p) for m neurons; memory is O((n + m) p).
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..reproducible import squared_lengths, weighted_sum
from .grid import Grid
from .points import WeightedPoints, weighted_group_sums

# The radius falls from a share of the map's longer side toward a number of cells.
FIRST_RADIUS, LAST_RADIUS = 0.5, 0.25
# A narrow radius fits the rows more closely but tears the map more often. So it stays at the widest of these that adds
# under this share to the quantisation error: wide on many fields, and narrow on few or on heavy ties.
FINAL_RADII, ALLOWED_LOSS = np.arange(60, 25, -2) / 100, 0.0125
# Online, the first learning rate times the rows per neuron. The rate falls to a tenth of that.
MAP_RATE, CLASS_RATE = 24.0, 0.5
# Online, the winners are found for so many groups of rows per epoch. Single rows would take a hundred times as long.
ONLINE_GROUPS = 16


def flat_sheet(points: WeightedPoints, grid: Grid) -> Floats:
    """Codes spread evenly over the plane in which the points vary most, so that the map starts unfolded."""
    mean = weighted_sum(points.values.T, points.weights) / points.weights.sum()
    centred = (points.values - mean) * np.sqrt(points.weights / points.weights.sum())[:, None]
    covariances = centred.T @ centred
    largest = weighted_sum(centred.T, centred.T).max() or 1.0
    # Rounding hides the library's last digits, which would otherwise choose between directions of equal variance.
    variances, directions = np.linalg.eigh((covariances / largest).round(9))
    axes = (directions * np.sqrt(np.abs(variances.round(9)))).T[::-1][:2].round(7) * np.sqrt(largest)
    # The sign of an eigenvector is up to the library; the map's orientation should not be.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    places = grid.positions - grid.positions.mean(axis=0)
    spread = places.std(axis=0)
    places = (places / np.where(spread > 0, spread, 1))[:, np.argsort(-spread, kind="stable")]
    return mean + places[:, : len(axes)] @ axes


def shrinking_radii(grid: Grid, epochs: int) -> Floats:
    widest = max(FIRST_RADIUS * max(grid.rows, grid.columns), LAST_RADIUS)
    return np.geomspace(LAST_RADIUS, widest, epochs)[::-1].round(6)  # the last digits depend on the version


def train_batch(points: WeightedPoints, grid: Grid, codes: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """The batch map: each epoch moves every code to the mean of the rows that pull on it. Also returns the errors."""
    errors, winners = [], points.nearest(codes[None]).first[0]
    for radius in radii:
        radius = _held_radius(radius, points, winners, grid, codes)
        codes = _pulled_means(_totals(points, winners, grid), grid, codes, radius)[0]
        winners = points.nearest(codes[None]).first[0]
        errors.append(error(points, codes, winners))
    return codes, np.array(errors)


def train_online(
    points: WeightedPoints, grid: Grid, codes: Floats, radii: Floats, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    """The rows come in random order, and each draws its winner and the neighbours toward it by a falling rate.

    They come in groups, whose winners are found together. A neuron that a group pulls h times in all covers
    1 - (1 - rate)^h of the way to the mean of those rows, as far as h single steps would take it. A heavy point
    comes several times, in parts of about the mean weight.
    """
    weights = points.weights / points.weights.mean()
    parts = np.maximum(np.round(weights + 1e-9), 1).astype(np.intp)
    point_of_row, weights = np.repeat(np.arange(len(points)), parts), weights / parts
    errors, groups = [], min(ONLINE_GROUPS, len(point_of_row))
    first_rate = min(0.5, (MAP_RATE if radii.any() else CLASS_RATE) * len(codes) / len(points))
    rates = first_rate * np.geomspace(1, 0.1, len(radii) * groups).round(6).reshape(-1, groups)
    winners = points.nearest(codes[None]).first[0]
    for radius, epoch_rates in zip(radii, rates):
        radius = _held_radius(radius, points, winners, grid, codes)
        for rate, rows in zip(epoch_rates, np.array_split(generator.permutation(point_of_row), groups)):
            group = points.of(points.values.take(rows, axis=0), weights[rows])
            totals = _totals(group, points.nearest(codes[None], rows).first[0], grid)
            means, pulls = _pulled_means(totals, grid, codes, radius)
            codes = means + np.exp(np.log1p(-rate) * pulls).round(7) * (codes - means)
        winners = points.nearest(codes[None]).first[0]
        errors.append(error(points, codes, winners))
    return codes, np.array(errors)


def error(points: WeightedPoints, codes: Floats, winners: Ints) -> float:
    """Half the sum of squared distances to the winners."""
    return float(weighted_sum(points.squares_to(codes, winners), points.weights) / 2)


def _held_radius(radius: float, points: WeightedPoints, winners: Ints, grid: Grid, codes: Floats) -> float:
    """The radius, or a wider one of `FINAL_RADII` that leaves the codes nearly as near to their rows as none would."""
    if not 0 < radius < FINAL_RADII[0]:
        return radius
    totals = _totals(points, winners, grid)
    own, hits = _pulled_means(totals, grid, codes, 0)
    squares = np.bincount(winners, points.squares_to(own, winners) * points.weights, len(grid))

    def distances(means: Floats) -> float:
        """About the summed distance from the rows to these codes: each neuron's hits times its root mean square."""
        points.work.count()
        return float(weighted_sum(np.sqrt(squares + hits[:, 0] * squared_lengths(means - own)), np.sqrt(hits[:, 0])))

    allowed, wider = (1 + ALLOWED_LOSS) * distances(own), FINAL_RADII[radius < FINAL_RADII]
    return next((one for one in wider if distances(_pulled_means(totals, grid, codes, one)[0]) <= allowed), radius)


def _totals(points: WeightedPoints, winners: Ints, grid: Grid) -> Floats:
    """For each neuron, the weighted sums of the points that it wins, and in the last column their weight."""
    sums = weighted_group_sums(points.values, winners, points.weights, len(grid))
    return np.column_stack([sums, np.bincount(winners, points.weights, len(grid))])


def _pulled_means(totals: Floats, grid: Grid, codes: Floats, radius: float) -> tuple[Floats, Floats]:
    """For each neuron, the mean of the points that pull on it, or else its code; and their pull, as a column."""
    totals = grid.spread(totals, radius) if radius else totals
    return np.divide(totals[:, :-1], totals[:, -1:], out=codes.copy(), where=totals[:, -1:] > 0), totals[:, -1:]
