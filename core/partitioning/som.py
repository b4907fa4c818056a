"""Kohonen's self-organising maps, in two models.

- "map": a sheet of neurons that bends through the data. Each neuron takes the class of the nearest k-means centre, and
  each feature the class of its winning neuron.
- "classes": one neuron per class, of which only the winner learns. Each starts on a typical feature of one k-means
  cluster, since a neuron that starts in the wrong group never leaves it, and ends on the centre of its class.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import ArrayLike, Bools, Floats, Ints
from ..checks import as_table, check_choice, check_count, random_numbers
from ..distances import Space
from ..errors import ClusteringError
from ..progress import Progress
from ..reproducible import squared_lengths
from ..sample_weights import as_weights
from .distinct import merge_equal_rows
from .grid import TOPOLOGIES, Grid
from .kmeans import MAX_ITERATIONS, best_partition
from .lloyd import lloyd
from .nearest import final_labels, nearest_prototypes
from .points import Nearest, WeightedPoints
from .training import error, flat_sheet, shrinking_radii, train_batch, train_online
from .work import WorkProgress

MODELS = ("map", "classes")
TRAININGS = ("batch", "online")
MAX_NEURONS = 100_000
MAX_SIDE = 1_000
MAX_EPOCHS = 100_000
# A map whose size is left to us stays quick to train and to read, and has room to show each class.
MOST_CHOSEN_NEURONS, LEAST_CHOSEN_NEURONS_PER_CLASS = 400, 4
# A feature this many times nearer to its own class centre than to any other belongs to that class beyond doubt.
CLEARLY_NEARER = 3


@dataclass(frozen=True)
class Som:
    """The result of `som`, for n rows, p fields and m neurons."""

    labels: Ints  # (n,), from 0, with the largest class first
    weights: Floats  # (m, p), each neuron's vector, in the units of the values
    winners: Ints  # (n,), each row's nearest neuron
    neuron_classes: Ints  # (m,)
    grid: Grid
    errors: Floats  # after each epoch, half the sum of squared distances to the winners
    quantisation_error: float  # the mean distance to the winner
    topographic_error: float | None  # the share of rows whose two nearest neurons do not touch; for maps only

    def hits(self) -> Ints:
        """How many rows each neuron wins."""
        return np.bincount(self.winners, minlength=len(self.grid))

    def u_matrix(self) -> Floats:
        """Each neuron's mean distance to those that it touches."""
        tails, heads = self._links_both_ways()
        distances = np.sqrt(squared_lengths(self.weights[tails] - self.weights[heads]))
        count = len(self.grid)
        return np.bincount(tails, distances, count) / np.maximum(np.bincount(tails, minlength=count), 1)

    def border_neurons(self) -> Bools:
        """Whether each neuron touches one of another class."""
        tails, heads = self._links_both_ways()
        return np.isin(np.arange(len(self.grid)), tails[self.neuron_classes[tails] != self.neuron_classes[heads]])

    def _links_both_ways(self) -> tuple[Ints, Ints]:
        lower, higher = self.grid.links()
        return np.append(lower, higher), np.append(higher, lower)


def som(
    values: ArrayLike,
    n_clusters: int,
    *,
    model: str = "map",
    rows: int = 0,
    columns: int = 0,
    topology: str = "hexagonal",
    training: str = "batch",
    epochs: int = 20,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Som:
    """Train a self-organising map on the rows, and sort its neurons into classes.

    Parameters
    ----------
    values, n_clusters, seed, sample_weight, progress
        As for `kmeans`: `values` has the shape (n, p) and is used as given.
    model : {"map", "classes"}
        A sheet of many neurons, or one neuron per class.
    rows, columns : int
        The size of the map. 0 chooses; the model "classes" ignores them.
    topology : {"hexagonal", "rectangular"}
    training : {"batch", "online"}
    epochs : int
        The passes over the rows.

    References
    ----------
    Kohonen (2013). Essentials of the self-organizing map. Neural Networks 37.

    Examples
    --------
    >>> result = som([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]], 2, rows=2, columns=3)
    >>> result.labels.tolist(), result.weights.shape
    ([0, 0, 0, 1, 1], (6, 2))
    """
    table = as_table(values)
    space = Space(table, weights=as_weights(sample_weight, len(table)))
    check_choice("model", model, MODELS)
    check_choice("topology", topology, TOPOLOGIES)
    check_choice("training", training, TRAININGS)
    check_count("epochs", epochs, 1, MAX_EPOCHS)
    is_map = model == "map"
    generator = random_numbers(seed)
    points, origin, first_rows = merge_equal_rows(space, n_clusters, WorkProgress(progress))
    grid = Grid(*(_map_shape(len(points), n_clusters, rows, columns) if is_map else (1, n_clusters)), topology)

    classes = best_partition(points, n_clusters, generator, 0.2 if is_map else 0.5)
    centres = classes.centres[0]
    typical = points.central_points(centres, classes.labels[0])
    codes = flat_sheet(points, grid) if is_map else points.values[typical]
    radii = shrinking_radii(grid, epochs) if is_map else np.zeros(epochs)
    points.work.begin(0.95, len(points) * len(grid) * epochs / 2)
    if training == "batch":
        codes, errors = train_batch(points, grid, codes, radii)
    else:
        codes, errors = train_online(points, grid, codes, radii, generator)

    if is_map:
        neuron_classes, found = _classify_neurons(points, codes, centres, typical)
        winners = found.first[0]
        topographic_error = float(np.average(~grid.touch(winners, found.second[0]), weights=points.weights))
    else:
        settled = lloyd(points, codes[None], MAX_ITERATIONS)
        codes, winners = settled.centres[0], settled.labels[0]
        neuron_classes, topographic_error = np.arange(n_clusters), None
    errors[-1] = error(points, codes, winners)
    quantisation_error = float(np.average(np.sqrt(points.squares_to(codes, winners)), weights=points.weights))
    codes = codes + origin
    winners = nearest_prototypes(space, codes, points.work)
    labels, order = final_labels(space, neuron_classes[winners], first_rows[typical])
    if is_map:
        neuron_classes = np.argsort(order)[neuron_classes]
    else:
        codes, winners = codes[order], labels
    points.work.finish()
    return Som(labels, codes, winners, neuron_classes, grid, errors, quantisation_error, topographic_error)


def _map_shape(features: int, classes: int, rows: int, columns: int) -> tuple[int, int]:
    """Where a side is 0, aim at Vesanto's 5 sqrt(n) neurons, for n distinct rows."""
    check_count("rows of the map", rows, 0)
    check_count("columns of the map", columns, 0)
    wanted = min(5 * features**0.5, MOST_CHOSEN_NEURONS)
    wanted = min(max(wanted, LEAST_CHOSEN_NEURONS_PER_CLASS * classes), features)
    rows = rows or int(np.ceil(wanted / columns) if columns else round(wanted**0.5))
    columns = columns or int(np.ceil(wanted / rows))
    size = f"A map of {rows:,} x {columns:,} has {rows * columns:,} neurons"
    if rows * columns > MAX_NEURONS or max(rows, columns) > MAX_SIDE:
        raise ClusteringError(
            f"{size}, but the limit is {MAX_NEURONS:,}, with {MAX_SIDE:,} to a side. Choose fewer rows or columns."
        )
    if rows * columns < classes:
        raise ClusteringError(f"{size}, too few for {classes:,} clusters. Enlarge the map or ask for fewer clusters.")
    return rows, columns


def _classify_neurons(points: WeightedPoints, codes: Floats, centres: Floats, typical: Ints) -> tuple[Ints, Nearest]:
    """Each neuron's class, and each point's nearest neurons.

    A small or remote class may have been left without a neuron of its own. It then takes the neuron nearest to its
    typical point, which moves onto that point in `codes` and so is sure to win it.
    """
    own = points.nearest(centres[None])
    is_clear = own.near[0] * CLEARLY_NEARER**2 < own.far[0]
    neuron_classes = points.of(codes).nearest(centres[None]).first[0]
    is_pinned, has_pinned = np.zeros(len(codes), bool), np.zeros(len(centres), bool)
    while True:
        found = points.nearest(codes[None])
        labels = neuron_classes[found.first[0]]
        is_wanting = np.bincount(labels, minlength=len(centres)) == 0
        is_wanting[own.first[0][is_clear & (labels != own.first[0])]] = True
        wanting = np.flatnonzero(is_wanting & ~has_pinned)
        if not len(wanting):
            return neuron_classes, found
        for label in wanting:
            point = points.values[typical[label]]
            neuron = np.where(is_pinned, np.inf, squared_lengths(codes - point)).argmin()
            codes[neuron], neuron_classes[neuron] = point, label
            is_pinned[neuron] = has_pinned[label] = True
            points.work.count(len(codes))
