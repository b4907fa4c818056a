"""Training of a self-organising map: each neuron learns from the rows that it, or a neighbour, wins.

The neighbourhood is a Gaussian on the grid, whose radius shrinks from epoch to epoch. In the last epochs only the
winner learns, which frees the neurons from the pull toward the middle of the map. An epoch takes O(n m p) for m neurons.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from .cloud import Cloud, tally
from .grid import Grid

FIRST_RADIUS = 0.2
LAST_RADIUS = 0.6
WINNER_ONLY = 0.25
FIRST_RATE = 0.5
LAST_RATE = 0.02
ONLINE_STEPS = 16
PUSH = 1.0


def flat_sheet(cloud: Cloud, grid: Grid) -> Floats:
    """Weights spread evenly over the plane in which the points vary most, so that the map starts unfolded."""
    mean = cloud.weights @ cloud.points / cloud.weights.sum()
    centred = (cloud.points - mean) * np.sqrt(cloud.weights / cloud.weights.sum())[:, None]
    variances, directions = np.linalg.eigh(centred.T @ centred)
    axes = (directions * np.sqrt(np.abs(variances))).T[::-1][:2]
    # The sign of an eigenvector is up to the library; the map's orientation should not be.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    places = grid.positions - grid.positions.mean(axis=0)
    spread = places.std(axis=0)
    places = (places / np.where(spread > 0, spread, 1))[:, np.argsort(-spread, kind="stable")]
    return mean + places[:, : len(axes)] @ axes


def shrinking_radii(grid: Grid, epochs: int) -> Floats:
    """The radius of the neighbourhood in each epoch."""
    last = round(WINNER_ONLY * epochs)
    widest = max(FIRST_RADIUS * max(grid.rows, grid.columns), LAST_RADIUS)
    return np.append(np.geomspace(LAST_RADIUS, widest, epochs - last)[::-1], np.zeros(last))


def train_batch(cloud: Cloud, grid: Grid, weights: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """Each epoch moves every neuron to the mean of the rows that pull on it. Returns the weights and the errors."""
    errors = []
    winners = cloud.nearest(weights[None]).first[0]
    for radius in radii:
        pulls = grid.spreader(radius)(np.column_stack(cloud.totals(winners, len(grid))))
        weights = _toward_means(weights, pulls, 1.0)
        winners = cloud.nearest(weights[None]).first[0]
        errors.append(error(cloud, weights, winners))
    return weights, np.array(errors)


def train_online(
    cloud: Cloud, grid: Grid, weights: Floats, radii: Floats, point_of_row: Ints, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The rows come in random order, and each draws its winner and the neighbours toward it by a falling rate.

    They come in groups, whose winners are found together. A neuron that a group pulls h times in all covers
    1 - (1 - rate)^h of the way to the mean of those rows, as far as h single steps would take it.
    """
    errors = []
    steps = min(ONLINE_STEPS, len(point_of_row))
    # In the end a neuron must remember a good part of its rows, or it would jitter round their mean.
    last_rate = min(LAST_RATE * 5, 2 * len(grid) / len(point_of_row))
    rates = np.geomspace(FIRST_RATE, last_rate, len(radii) * steps).reshape(-1, steps)
    counted = np.column_stack([cloud.points, np.ones(len(cloud))])
    for radius, epoch_rates in zip(radii, rates):
        spread = grid.spreader(radius)
        for rate, group in zip(epoch_rates, np.array_split(random.permutation(point_of_row), steps)):
            winners = cloud.nearest(weights[None], group).first[0]
            pulls = spread(tally(counted.take(group, axis=0), winners, np.ones(len(group)), len(grid)))
            weights = _toward_means(weights, pulls, -np.expm1(np.log1p(-rate) * pulls[:, -1:]))
        errors.append(error(cloud, weights, cloud.nearest(weights[None]).first[0]))
    return weights, np.array(errors)


def error(cloud: Cloud, weights: Floats, winners: Ints) -> float:
    """Half the sum of squared distances to the winners."""
    return float(cloud.squares_to(weights, winners) @ cloud.weights / 2)


def _toward_means(weights: Floats, pulls: Floats, share: Floats | float) -> Floats:
    """`pulls` has each neuron's weighted sum of rows and, last, their weight. A neuron without any stays."""
    sums, amounts = pulls[:, :-1], pulls[:, -1:]
    means = np.divide(sums, amounts, out=weights.copy(), where=amounts > 0)
    return means + (1 - share) * (weights - means)
