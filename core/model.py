"""A clustering saved as a rule, which puts other features into the same classes.

The file is JSON, and docs/outputs.md describes it. It is made of the dataclasses here and of the preprocessor's, so a
change to any of them is a change of the format: raise `VERSION`, and keep reading the earlier ones.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from .arrays import ArrayLike, Bools, Floats, Ints, group_means
from .checks import as_table
from .choices import MISSING_RULES
from .colours import cluster_colours
from .distances import Space
from .errors import ClusteringError
from .margins import Margins, measure_margins
from .partitioning.nearest import nearest_prototypes
from .partitioning.work import WorkProgress
from .plain import from_plain, to_plain
from .preprocessing import Preprocessor
from .progress import Progress, silent, stage
from .sample_weights import as_weights, weighted_rows

FORMAT, VERSION = "Spatial Clustering model", 1
# Ranks are saved in so many even steps, and further only where the classes of the fitted features depend on it.
RANK_STEPS = 200
# In bytes; enough for the largest map of neurons on a hundred fields.
LARGEST_FILE = 500_000_000


@dataclass(frozen=True)
class ModelField:
    name: str
    categories: list[str] | None = None  # by their codes


@dataclass(frozen=True)
class ModelClass:
    number: int
    name: str
    colour: str
    means: list[float | None]  # for the reader: of each field in its own unit, and None for categories
    centre: Floats  # its representative, in the space of the preprocessor
    radius: float  # the greatest distance from there to a feature that it was made from


@dataclass(frozen=True)
class Neuron:
    number: int  # of its class
    point: Floats


@dataclass(frozen=True)
class Reading:
    """How the tools read a layer's values for this model."""

    missing: str = "mean"
    no_data: str = ""
    crs: str = ""  # of the places, if location has a weight


@dataclass(frozen=True)
class Classes:
    """The result of `Model.classify`, for m rows."""

    labels: Ints  # (m,), places in the model's `classes`
    margins: Margins  # `own_distance`, `runner_up` and `margin`, each (m,)
    unusual: Bools  # (m,), farther from its class than the features that this was made from


@dataclass(frozen=True)
class Model:
    """A feature takes the class of the nearest centre or, if there are neurons, of the nearest neuron.

    Examples
    --------
    >>> values = [[1], [2], [3], [11], [12]]
    >>> model = Model.fit(Preprocessor.fit(values), values, [0, 0, 0, 1, 1])
    >>> found = Model.from_json(model.to_json()).classify([[2.5], [8], [12]])
    >>> found.labels.tolist(), found.unusual.tolist()
    ([0, 1, 1], [False, True, False])
    """

    method: str
    fields: list[ModelField]
    classes: list[ModelClass]
    reading: Reading
    preprocessor: Preprocessor
    neurons: list[Neuron]

    @classmethod
    def fit(
        cls,
        preprocessor: Preprocessor,
        values: ArrayLike,
        labels: ArrayLike,
        *,
        centres: ArrayLike | None = None,
        neurons: tuple[Floats, Ints] | None = None,
        fields: Sequence[str] | None = None,
        sample_weight: ArrayLike | None = None,
        places: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Model:
        """Make a model of some clusters.

        Parameters
        ----------
        preprocessor, values, sample_weight, places
            The preprocessor that made the clustered points, and what it was fitted to.
        labels : array of shape (n,)
            The clusters, from 0 to k - 1.
        centres : array of shape (k, d), optional
            The `centres` of k-means, or the points of PAM's medoids. By default the means of the clusters.
        neurons : pair of arrays, optional
            The `weights` and the `neuron_classes` of a self-organising map.
        fields : list of str, optional
            The names under which the tool `classify` looks for the fields.
        """
        table, given, report = as_table(values, with_gaps=True), np.asarray(labels), progress or silent
        if given.shape != (len(table),) or given.dtype.kind not in "iu" or given.min() or not np.bincount(given).all():
            raise ClusteringError(f"Give each of the {len(table):,} features a label from 0 to k - 1, using them all.")
        weights, count = as_weights(sample_weight, len(table)), int(given.max()) + 1
        space = preprocessor.transform(table, places)
        points = group_means(space.points, given, count, weights) if centres is None else np.asarray(centres, float)
        names = fields or [f"field{number}" for number in range(1, table.shape[1] + 1)]
        if points.shape != (count, space.points.shape[1]) or len(names) != table.shape[1]:
            raise ClusteringError("Give one centre for each cluster, and one name for each field.")
        means = group_means(preprocessor.fill(table), given, count, weights).astype(object)
        means[:, [bool(codes) for codes in preprocessor.embedding.categories]] = None
        classes = [
            ModelClass(label + 1, f"class {label + 1}", colour, means[label].tolist(), points[label], 0.0)
            for label, colour in enumerate(cluster_colours(count))
        ]
        nodes = [Neuron(int(label) + 1, point) for point, label in zip(*neurons)] if neurons else []
        model = cls("", list(map(ModelField, names)), classes, Reading(), preprocessor, nodes)
        found = model.labels(space, report)
        if any(transform.kind == "ranks" for transform in preprocessor.transforms):
            model = model._with_fewer_ranks(table, places, found, report)
            space = model.preprocessor.transform(table, places)
        radii, rows = np.zeros(count), weighted_rows(weights, len(table))
        for own in (given[rows], found[rows]):
            np.maximum.at(radii, own, space.paired(space.points[rows], points[own]))
        return replace(model, classes=[replace(each, radius=radius) for each, radius in zip(classes, radii.tolist())])

    @property
    def centres(self) -> Floats:
        return np.array([each.centre for each in self.classes])

    def classify(self, values: ArrayLike, places: ArrayLike | None = None, progress: Progress | None = None) -> Classes:
        """Class values of shape (m, p), in the order of `fields`. NaN is missing, and is filled as it was before."""
        space = self.preprocessor.transform(values, places)
        labels = self.labels(space, stage(progress, 0, 0.5))
        margins = measure_margins(space, labels, self.centres, progress=stage(progress, 0.5))
        return Classes(labels, margins, self.is_unusual(labels, margins.own_distance))

    def labels(self, space: Space, progress: Progress) -> Ints:
        """For points that the preprocessor has made, their places in `classes`."""
        work = WorkProgress(progress)
        work.begin(1.0, len(space) * len(self.neurons or self.classes) / 4)
        if not self.neurons:
            return nearest_prototypes(space, self.centres, work)
        places = {each.number: place for place, each in enumerate(self.classes)}
        winners = nearest_prototypes(space, np.array([neuron.point for neuron in self.neurons]), work)
        return np.array([places[neuron.number] for neuron in self.neurons])[winners]

    def is_unusual(self, labels: Ints, distances: Floats) -> Bools:
        return distances > np.array([each.radius for each in self.classes])[labels] * (1 + 1e-9) + 1e-12

    def to_json(self) -> str:
        text = json.dumps({"format": FORMAT, "version": VERSION, **to_plain(self)}, ensure_ascii=False, indent=1)
        # A list of numbers goes on one line. Inside a JSON string there is never a line break.
        return re.sub(r"\[\n[-+.,\de\s]+\]", lambda found: "".join(found[0].split()).replace(",", ", "), text) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "The text") -> Model:
        remedy = "Choose the Model output of a clustering tool, or make it again."
        try:
            saved = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ClusteringError(
                f"{name} is not a model, or is damaged: it is not JSON ({error}). {remedy}"
            ) from error
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise ClusteringError(f"{name} is not a model from Spatial Clustering. {remedy}")
        if isinstance(saved.get("version"), int) and saved["version"] > VERSION:
            raise ClusteringError(f"{name} was saved by a newer version of Spatial Clustering. Update the plugin.")
        try:
            if saved.get("version") != VERSION:
                raise ValueError("it has no version")
            model = from_plain(cls, saved)
            model._check()
        except ValueError as error:
            raise ClusteringError(f"{name} is damaged: {error}. Undo any edits, or make the model again.") from error
        return model

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Model:
        file = Path(path)
        try:
            if file.stat().st_size > LARGEST_FILE:
                raise ClusteringError(f"{file.name} is larger than any model. Choose the Model output of a tool.")
            return cls.from_json(file.read_bytes(), file.name)
        except OSError as error:
            raise ClusteringError(f"The model {file} cannot be read: {error.strerror}. Check its path.") from error

    def _with_fewer_ranks(self, table: Floats, places: ArrayLike | None, labels: Ints, progress: Progress) -> Model:
        """Exact ranks would put every value into the file. Those of the features that would change class stay."""
        filled, is_exact = self.preprocessor.fill(table), np.zeros(len(table), bool)
        for _ in range(20):
            pairs = zip(self.preprocessor.transforms, filled[is_exact].T)
            transforms = [transform.thinned(RANK_STEPS, kept) for transform, kept in pairs]
            model = replace(self, preprocessor=replace(self.preprocessor, transforms=transforms))
            is_moved = model.labels(model.preprocessor.transform(table, places), progress) != labels
            if not is_moved.any():
                return model
            is_exact |= is_moved
        return self

    def _check(self) -> None:
        width, numbers = self.preprocessor.check(), [each.number for each in self.classes]
        has_codes = [bool(codes) for codes in self.preprocessor.embedding.categories]
        if has_codes != [bool(field.categories) for field in self.fields]:
            raise ValueError("its fields are not those of its preprocessor")
        if not numbers or len(set(numbers)) < len(numbers) or not all(abs(number) < 2**31 for number in numbers):
            raise ValueError("its classes do not each have a number of their own")
        if not {neuron.number for neuron in self.neurons} <= set(numbers):
            raise ValueError("a neuron belongs to no class")
        points = [*(each.centre for each in self.classes), *(neuron.point for neuron in self.neurons)]
        if any(point.shape != (width,) or np.abs(point).max() > 1e100 for point in points):
            raise ValueError("a centre does not fit its fields")
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", each.colour) for each in self.classes):
            raise ValueError("a colour is not written like #56b4e9")
        if self.reading.missing not in MISSING_RULES:
            raise ValueError("it names an unknown way to read the values")
