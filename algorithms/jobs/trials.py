"""One method tried at other numbers of clusters: to choose the number, and to chart the fit against it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Ints, sample_rows
from ...core.distances import Space
from ...core.duplicates import count_distinct
from ...core.hierarchy.tree import Tree
from ...core.partitioning.kmeans import kmeans
from ...core.progress import Progress, stage
from ...core.quality import candidate_counts, choose_count, deciding_index
from ..parameters.values import CLUSTERS
from .study import Study

Fit = Callable[[Space, int, Progress], Ints]
TRIAL_ROWS = 2000


def fit_kmeans(space: Space, count: int, progress: Progress, seed: int = 0) -> Ints:
    """K-means as a yardstick: it makes fewer clusters if there are not enough different rows."""
    count = min(count, count_distinct(space.points, lambda: progress(0.0)))
    return kmeans(space.points, count, starts=10 if count < 50 else 1, seed=seed, progress=progress).labels


class Trials:
    """Labels for `rows` of the study, at each of `counts`."""

    def __init__(self, study: Study, rows: Ints, counts: Sequence[int], source: str) -> None:
        self.study, self.rows, self.counts, self.source = study, rows, counts, source
        self.space = study.space if len(rows) == len(study) else replace(study.space, points=study.space.points[rows])
        self.chosen_by = ""

    def labellings(self, counts: Sequence[int], progress: Progress) -> Iterator[Ints]:
        raise NotImplementedError

    def count(self) -> int:
        """The number of clusters that was asked for or, if that is 0, the best."""
        call = self.study.call
        if call[CLUSTERS]:
            return call[CLUSTERS]
        contiguous = self.study.neighbourhood is not None
        labellings = self.labellings(self.counts, call.stage("Choosing the number of clusters", 0.2))
        count = choose_count(self.space, self.counts, labellings, contiguous)
        self.chosen_by = (
            f"the highest {deciding_index(self.space, contiguous)} from {self.counts[0]} to {self.counts[-1]}"
        )
        call.log(f"Chose {count} clusters, which give {self.chosen_by}.")
        if count == self.counts[-1] > self.counts[0]:
            call.warn(
                f"The fit was still rising at {count} clusters, the most that were tried, so no natural number stands "
                "out. Set the number that suits your purpose."
            )
        return count


class TreeTrials(Trials):
    def __init__(self, study: Study, tree: Tree, source: str = "cuts of the same tree") -> None:
        super().__init__(study, np.arange(len(study)), candidate_counts(len(study), tree.n_parts), source)
        self._tree = tree

    def labellings(self, counts: Sequence[int], progress: Progress) -> Iterator[Ints]:
        for done, labels in enumerate(self._tree.cuts(counts)):
            progress(done / len(counts))
            yield labels


class FitTrials(Trials):
    def __init__(self, study: Study, fit: Fit, source: str = "the same method") -> None:
        rows = sample_rows(len(study), TRIAL_ROWS)
        distinct = count_distinct(study.space.points[rows], study.call.check_cancelled)
        if distinct < 2:  # nearly all features are alike, and the sample missed the others
            differs = (study.space.points != study.space.points[rows[0]]).any(axis=1)
            rows = np.union1d(rows, [differs.argmax()])
        counts = [count for count in candidate_counts(len(rows)) if count <= max(distinct, 2)]
        sampled = "" if len(rows) == len(study) else f", on a sample of {len(rows):,} features"
        super().__init__(study, rows, counts, source + sampled)
        self._fit = fit
        self._fitted: dict[int, Ints] = {}

    def labellings(self, counts: Sequence[int], progress: Progress) -> Iterator[Ints]:
        for done, count in enumerate(counts):
            if count not in self._fitted:
                own_progress = stage(progress, done / len(counts), (done + 1) / len(counts))
                self._fitted[count] = self._fit(self.space, count, own_progress)
            yield self._fitted[count]
