"""One method tried at several numbers of clusters: to choose the number, and to chart the fit against it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from .arrays import Floats, Ints
from .distances import Space
from .duplicates import count_distinct
from .hierarchy.tree import Tree
from .partitioning.kmeans import kmeans
from .progress import Progress, silent, stage
from .quality import principal_spreads, pseudo_f, sample_of, silhouette
from .sample_weights import weighted_rows

MOST_CHOSEN = 20
# A method that must be fitted anew for each number is tried on a sample of this size.
TRIAL_ROWS = 2000

# Gives the labels of a space for a number of clusters.
Fit = Callable[[Space, int, Progress], Ints]


@dataclass
class Trials:
    """The `rows` of a space in each of `counts` clusters: cuts of a tree, or else the results of a fit."""

    space: Space
    rows: Ints
    counts: Sequence[int]
    method: Tree | Fit
    source: str  # what the trials are, in a reader's words
    chosen_by: str = ""
    _fitted: dict[int, Ints] = field(default_factory=dict)

    @classmethod
    def of_tree(cls, space: Space, tree: Tree, source: str = "cuts of the same tree") -> Trials:
        counts = candidate_counts(len(weighted_rows(space.weights, len(space))), tree.n_parts)
        return cls(space, np.arange(len(space)), counts, tree, source)

    @classmethod
    def of_fit(cls, space: Space, fit: Fit, source: str = "the same method") -> Trials:
        rows, every = sample_of(space, TRIAL_ROWS), weighted_rows(space.weights, len(space))
        distinct = count_distinct(space.points[rows], tuple)
        if distinct < 2:  # nearly all features are alike, and the sample missed the others
            rows = np.union1d(rows, every[[(space.points[every] != space.points[rows[0]]).any(axis=1).argmax()]])
        counts = [count for count in candidate_counts(len(rows)) if count <= max(distinct, 2)]
        sampled = "" if len(rows) == len(every) else f", on a sample of {len(rows):,} features"
        return cls(space.take(rows), rows, counts, fit, source + sampled)

    def labellings(self, counts: Sequence[int], progress: Progress = silent) -> Iterator[Ints]:
        if isinstance(self.method, Tree):
            for done, labels in enumerate(self.method.cuts(counts)):
                progress(done / len(counts))
                yield labels
            return
        for done, count in enumerate(counts):
            if count not in self._fitted:
                own_progress = stage(progress, done / len(counts), (done + 1) / len(counts))
                self._fitted[count] = self.method(self.space, count, own_progress)
            yield self._fitted[count]

    def best_count(self, contiguous: bool, progress: Progress = silent) -> int:
        """Also notes in `chosen_by` what made it the best."""
        index = deciding_index(self.space, contiguous)
        self.chosen_by = f"the highest {index} from {self.counts[0]} to {self.counts[-1]}"
        return choose_count(self.space, self.counts, self.labellings(self.counts, progress), contiguous)


def fit_kmeans(space: Space, count: int, progress: Progress, seed: int = 0) -> Ints:
    """K-means as a yardstick: it makes fewer clusters if there are not enough different rows."""
    count = min(count, count_distinct(space.points[weighted_rows(space.weights, len(space))], lambda: progress(0.0)))
    starts = 10 if count < 50 else 1
    return kmeans(space.points, count, starts=starts, sample_weight=space.weights, seed=seed, progress=progress).labels


def candidate_counts(features: int, parts: int = 1) -> range:
    """The numbers of clusters worth trying. Indices mislead once clusters hold fewer than three features."""
    fewest = max(2, parts)
    return range(fewest, max(fewest, min(fewest + MOST_CHOSEN - 2, features // 3)) + 1)


def deciding_index(space: Space, contiguous: bool) -> str:
    """Along one line of values, free clusters can always be sliced thinner, and pseudo-F rises without end."""
    spreads = principal_spreads(space)
    return "silhouette" if not contiguous and spreads[0] ** 2 > 0.95 * (spreads**2).sum() else "pseudo-F"


def choose_count(space: Space, counts: Sequence[int], labellings: Iterable[Ints], contiguous: bool) -> int:
    """The count whose labelling scores best; the smallest among equals."""
    if deciding_index(space, contiguous) == "silhouette":
        scores = [silhouette(space, labels) for labels in labellings]
    else:
        scores = [pseudo_f(space.points, labels, space.weights) for labels in labellings]
    return counts[int(np.argmax(np.where(np.isnan(scores), -np.inf, scores)))]


def worth_trying(counts: Sequence[int], shares: Sequence[float], scores: Sequence[float]) -> list[tuple[int, str]]:
    """The counts that stand out, each once, from the variance that each explains and from its deciding index.

    The reasons are "index" for the best score, "bend" for the point farthest above the chord of the curve, and "step"
    for the others, by how much more the last cluster adds than the next.
    """
    xs, ys = np.array(counts, float), np.array(shares)
    if xs[0] == 2:
        xs, ys = np.append(1.0, xs), np.append(0.0, ys)
    found = {counts[int(np.argmax(np.where(np.isnan(scores), -np.inf, scores)))]: "index"}
    if len(xs) > 2:
        gains, inner = np.diff(ys) / np.diff(xs), xs[1:-1].astype(int).tolist()
        found.setdefault(inner[int(np.argmax((ys - np.interp(xs, xs[[0, -1]], ys[[0, -1]]))[1:-1]))], "bend")
        drops = (gains[:-1] - gains[1:]) * xs[1:-1]
        for position in np.argsort(-drops, kind="stable")[: np.count_nonzero(drops > 0)].tolist():
            found.setdefault(inner[position], "step")
    return list(found.items())


def choose_cut(values: Floats, tree: Tree) -> int:
    """The best number of regions to cut a constrained tree into."""
    return Trials.of_tree(Space(values, weights=tree.weights), tree).best_count(contiguous=True)
