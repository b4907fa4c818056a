"""The one kind of result that every method ends in, with what follows from its labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints, by_size, group_means
from ...core.chance import Refit
from ...core.colours import cluster_colours
from ...core.hierarchy.tree import Tree
from ...core.margins import Margins, measure_margins
from ...core.naming import names_by_place, names_by_values
from ...core.neighbours.graph import Graph, between_groups
from ...core.profiles import FieldProfile, field_profile
from ...core.quality import explained, pseudo_f, silhouette
from ...core.selection import Fit, Trials
from ...core.wording import counted
from ..styles.clusters import Legend
from ..styles.symbols import Symbols
from .study import Study
from .titles import run_title


@dataclass
class Clustering:
    study: Study
    method: str
    labels: Ints  # 0..k-1, largest cluster first, for the features that take part
    trials: Callable[[], Trials] | None = None  # the same method at other numbers of clusters
    tree: Tree | None = None
    linkage: str | None = None
    short_method: str = ""  # for the names of layers, if `method` is too long
    own_noun: str = ""  # if its clusters are neither clusters nor regions to the user
    count_reason: str = ""  # why there are so many, if the user neither gave the number nor left it open
    medoids: Ints | None = None
    centres: Floats | None = None  # the representatives, if they are not the medoids or the means
    neurons: tuple[Floats, Ints] | None = None  # of a self-organising map: their points and their labels
    # For regions: the name of the same method without the constraint, and that method.
    unconstrained: tuple[str, Fit] | None = None
    refit: Refit | None = None  # for regions: the same method, to try on shuffled values
    size_fields: dict[str, Floats] = field(default_factory=dict)  # each feature's size, by the field's name
    bounds: tuple[float, float] = (0.0, 0.0)  # the least and the greatest size that was asked for; 0 for none
    classes: Sequence[Any] | None = None  # the number or name of each label, if clusters are not to be numbered by size
    given_names: Sequence[str] | None = None
    given_colours: Sequence[str] | None = None
    is_connected: bool = True  # False for classes that have neighbours but may recur

    def __post_init__(self) -> None:
        """Clusters of one size, and the branches of a tree, go in the order of the layer.

        Classes with `centres` but without members follow the others, as a feature's runner-up may be one of them.
        """
        rows = self.study.table.rows
        if self.classes is None:
            self.labels, order = by_size(self.labels, rows, self.study.weights)
        else:
            order, self.labels = np.unique(self.labels, return_inverse=True)
            order = np.append(order, np.setdiff1d(np.arange(0 if self.centres is None else len(self.centres)), order))
        self.classes, self.given_names, self.given_colours = (
            each and [each[label] for label in order.tolist()]
            for each in (self.classes, self.given_names, self.given_colours)
        )
        self.medoids = None if self.medoids is None else self.medoids[order]
        self.centres = None if self.centres is None else self.centres[order]
        self.neurons = self.neurons and (self.neurons[0], np.argsort(order)[self.neurons[1]])
        self.tree = self.tree and replace(self.tree, weights=self.study.weights, ranks=rows)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def noun(self) -> str:
        """What legend, log and report call one of its clusters."""
        return self.own_noun or ("region" if self.study.neighbourhood and self.is_connected else "cluster")

    @property
    def title(self) -> str:
        return run_title(self.study.features, self.short_method or self.method, counted(self.count, self.noun))

    @cached_property
    def totals(self) -> dict[str, Floats]:
        """Each cluster's sum of each size field."""
        return {name: np.bincount(self.labels, sizes).astype(float) for name, sizes in self.size_fields.items()}

    @cached_property
    def weights(self) -> Floats:
        """Each cluster's sum of the weight field, or else its features."""
        return np.bincount(self.labels, self.study.table.weights).astype(float)

    @cached_property
    def profiles(self) -> list[FieldProfile]:
        study = self.study
        pairs = zip(study.table.variables, study.prepared.transformed.variables)
        return [field_profile(own, transformed.values, self.labels, study.weights) for own, transformed in pairs]

    @cached_property
    def touching(self) -> Graph | None:
        """For regions, which of them are neighbours."""
        graph = self.study.graph
        return None if graph is None or not self.is_connected else between_groups(graph, self.labels, self.count)

    @cached_property
    def representatives(self) -> Floats:
        points = self.study.space.points
        if self.medoids is not None:
            return points[self.medoids]
        return (
            group_means(points, self.labels, self.count, self.study.weights) if self.centres is None else self.centres
        )

    @cached_property
    def margins(self) -> Margins:
        progress = self.study.reporter.stage("Measuring margins", 0.05)
        return measure_margins(self.study.space, self.labels, self.representatives, self.touching, progress)

    @cached_property
    def explained(self) -> float:
        return explained(self.study.prepared.scaled, self.labels, self.study.weights)

    @cached_property
    def pseudo_f(self) -> float:
        return pseudo_f(self.study.space.points, self.labels, self.study.weights)

    @cached_property
    def silhouette(self) -> float:
        return silhouette(self.study.prepared.field_space, self.labels)

    @cached_property
    def names(self) -> Sequence[str]:
        """A short name for each cluster, from the fields' aliases or, without fields, from where it lies."""
        study, variables = self.study, self.study.table.variables
        if self.given_names or not variables:
            return self.given_names or names_by_place(study.places.anchors()[study.table.rows], self.labels)
        return names_by_values(self.profiles, study.titles)

    @cached_property
    def legend(self) -> Legend:
        features = self.study.features
        labels = np.full(len(features), -1)
        labels[self.study.table.rows] = self.labels
        colours = self.given_colours or cluster_colours(self.count, self.touching)
        values = self.classes or range(1, self.count + 1)
        return Legend(Symbols(features.kind, len(features)), labels, values, colours, self.noun, self.names)
