"""Merges neighbours with equal values, which every linkage does first, at height 0.

Any order is a greedy one, so the order is chosen to give a shallow tree in few rounds: each cluster tosses a coin, and
each loser joins a neighbour that won. Afterwards every cluster is still one point, with a size.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from .forest import Forest


def merge_equals(forest: Forest, points: Floats) -> None:
    """`points` has a row for each cluster."""
    suspects = np.arange(len(forest.these))
    for column in points.T:
        forest.report()
        suspects = suspects[column[forest.these[suspects]] == column[forest.those[suspects]]]
    these, those = forest.these[suspects], forest.those[suspects]
    coins = np.random.default_rng(0)
    heirs = np.arange(len(forest))
    losers = []
    while len(these):
        forest.report()
        won = coins.random(len(forest)) < 0.5
        these_won = won[these]
        decided = np.flatnonzero(these_won != won[those])
        winner = np.where(these_won, these, those)[decided]
        loser = these[decided] + those[decided] - winner
        heirs[loser] = winner
        losers.append(np.flatnonzero(np.bincount(loser)))
        these, those = heirs[these], heirs[those]
        apart = these != those
        these, those = these[apart], those[apart]
    if losers:
        gone = np.concatenate(losers)
        forest.merge(heirs[gone], gone, np.zeros(len(gone)))
