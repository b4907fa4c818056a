"""The number of clusters: refused at once if it cannot be had, and chosen if the user leaves it open."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Ints
from ...core.errors import ClusteringError
from ...core.neighbours.graph import parts
from ...core.preparation import NO_VALUE
from ...core.selection import Trials
from ...core.wording import counted, listed
from ..results.neighbourhood import Neighbourhood
from ..results.study import Study
from ..settings import NeighbourSettings, OutputSettings
from .linking import ISLANDS, links_by_rule

MAX_DISTANCE_FIELDS, MAX_DISTANCE_CELLS = 1000, 200_000_000


def check_count(study: Study, count: int, output: OutputSettings) -> None:
    if count > len(study):
        left_out = f" ({len(study.table.reasons):,} more are left out)" if study.table.reasons else ""
        raise ClusteringError(
            f"{count:,} clusters cannot be made from {len(study):,} features{left_out}. "
            f"Ask for {len(study):,} or fewer."
        )
    if study.weights is not None and count > (weighted := np.count_nonzero(study.weights)):
        raise ClusteringError(
            f"{count:,} clusters cannot be made, because only {weighted:,} features have a weight above 0. Ask for "
            "that many or fewer."
        )
    if output.all_distances and count > (most := min(MAX_DISTANCE_FIELDS, MAX_DISTANCE_CELLS // len(study))):
        raise ClusteringError(
            f"The distance to every cluster would add {count:,} fields; the limit for this layer is {most:,}. "
            "Ask for fewer clusters, or untick that option: RUNNER_UP and MARGIN are written anyway."
        )
    if study.neighbourhood and 0 < count < study.neighbourhood.part_count:
        _check_parts(study.neighbourhood, count, study.table.reasons)


def chosen_count(study: Study, asked: int, trials: Trials) -> int:
    """The number of clusters that was asked for or, if that is 0, the best."""
    if asked:
        return asked
    reporter = study.reporter
    count = trials.best_count(study.neighbourhood is not None, reporter.stage("Choosing the number of clusters", 0.2))
    reporter.log(f"Chose {count} clusters, which give {trials.chosen_by}.")
    if count == trials.counts[-1] > trials.counts[0]:
        reporter.warn(
            f"The fit was still rising at {count} clusters, the most that were tried, so no natural number stands "
            "out. Set the number that suits your purpose."
        )
    return count


def _check_parts(neighbourhood: Neighbourhood, count: int, left_out: dict[int, str]) -> None:
    least, labels = parts(neighbourhood.graph)
    if count >= least:
        return
    settings, causes = neighbourhood.settings, []
    if (districts := neighbourhood.restrictions.districts) is not None:
        causes.append(f"the {len(np.unique(districts[neighbourhood.rows])):,} districts of “{settings.within}”")
    if settings.barriers:
        causes.append("the barriers")
    sizes = listed([str(size) for size in np.sort(np.bincount(labels))[::-1].tolist()], 7)
    raise ClusteringError(
        f"{'With ' + ' and '.join(causes) + ', the' if causes else 'The'} features fall into {least:,} parts with no "
        f"neighbours between them (sizes {sizes}), so {counted(count, 'connected cluster')} cannot cover them. "
        f"{f'Ask for {least:,} clusters or more' if causes else _remedies(neighbourhood, count, left_out)}. The tool "
        "“Show neighbours” maps the parts."
    )


def _remedies(neighbourhood: Neighbourhood, count: int, left_out: dict[int, str]) -> str:
    """Ways to get `count` parts or fewer. Each is tried before it is offered."""
    places, rows, settings = neighbourhood.places, neighbourhood.rows, neighbourhood.settings

    def works(rows: Ints, settings: NeighbourSettings) -> bool:
        return parts(links_by_rule(places, rows, settings, places.tick))[0] <= count

    remedies = ""
    gappy = [row for row, reason in left_out.items() if reason.startswith(NO_VALUE)]
    if gappy and works(np.append(rows, gappy), settings):
        remedies += (
            f"Leaving out {counted(len(gappy), 'feature')} with missing values split the map; “Missing values” "
            "(MISSING) can estimate them or use the field's mean instead. "
        )
    if (misses := neighbourhood.near_misses) and works(rows, settings._replace(tolerance=misses.tolerance)):
        remedies += neighbourhood.describe_gaps()
    remedies += f"Ask for {neighbourhood.part_count:,} clusters or more"
    return remedies + (f", or set {ISLANDS} to link them" if places.located[rows].all() else "")
