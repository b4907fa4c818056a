"""What follows from clusters' sizes and centres alone, for single numbers or whole arrays."""

from __future__ import annotations

from typing import TypeVar

from ..arrays import Floats

Amount = TypeVar("Amount", float, Floats)


def ward_factor(one: Amount, other: Amount) -> Amount:
    """What Ward's linkage multiplies the squared distance between two centres by, given the clusters' sizes."""
    return 2 * one * other / (one + other)


def union_spread(one: Amount, other: Amount, squared_gap: Amount, share: Amount) -> Amount:
    """A union's mean squared distance from its centre, from those of its parts. The `other` makes up `share` of it."""
    return (1 - share) * (one + share * squared_gap) + share * other


def merge_rule(linkage: str, squared: bool) -> str:
    """The linkage; but the average of squared distances, "mean square", follows from centres and spreads."""
    return "mean square" if linkage == "average" and squared else linkage
