"""Puts a user's names and colours on a clustering."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from ...core.colours import MOST_COLOURS, palette
from ...core.errors import ClusteringError
from ...core.naming import distinct
from ...core.wording import counted
from ..results.clustering import Clustering


def with_names(result: Clustering, names: Sequence[str], colours: Sequence[str]) -> Clustering:
    """Both lists go by the clusters' numbers. They may stop early, and an empty entry stands for the usual one."""
    for noun, entries in (("name", names), ("colour", colours)):
        if len(entries) > result.count:
            raise ClusteringError(
                f"There are {counted(len(entries), noun)} for {counted(result.count, 'cluster')}. They may be meant "
                "for another cut: clear them, or give one for each cluster."
            )
    if any(names):
        filled = [own or usual for own, usual in zip_longest(names, result.names)]
        result = replace(result, given_names=distinct(filled))
    if any(colours):
        result = replace(result, given_colours=_completed(colours, result.legend.colours))
    return result


def _completed(given: Sequence[str], usual: Sequence[str]) -> list[str]:
    """A cluster keeps its usual colour, unless another has been given that."""
    taken = set(given)
    spare = iter([colour for colour in palette(MOST_COLOURS) if colour not in {*taken, *usual}])
    return [own or (next(spare, other) if other in taken else other) for own, other in zip_longest(given, usual)]
