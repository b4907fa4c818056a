"""Short names for clusters, each different from the others: "high income, low rent", or "north-west"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .arrays import Floats, Ints, group_means
from .profiles import FieldProfile

# In standard deviations of the field.
NOTABLE, STRIKING = 0.35, 1.5
_COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


def level(deviation: float) -> str:
    return ("very " if abs(deviation) >= STRIKING else "") + ("high" if deviation > 0 else "low")


def names_by_values(profiles: Sequence[FieldProfile], titles: Sequence[str]) -> list[str]:
    """Each cluster's two most marked traits, and a third where two clusters would share a name."""

    def trait(field: int, label: int) -> str:
        profile, title = profiles[field], titles[field]
        categories = profile.variable.categories
        return (
            f"{title} {categories[profile.marked[label]]}"
            if categories
            else f"{level(profile.deviations[label])} {title}"
        )

    ranked = [
        [trait(field, label) for field in np.argsort(-row, kind="stable")[:3].tolist() if row[field] >= NOTABLE]
        for label, row in enumerate(np.abs([profile.deviations for profile in profiles]).T)
    ]
    shared = Counter(frozenset(own[:2]) for own in ranked)
    return distinct([", ".join(own[: 2 + (shared[frozenset(own[:2])] > 1)]) or "near average" for own in ranked])


def names_by_place(xy: Floats, labels: Ints) -> list[str]:
    """Where each cluster lies on the map, as seen from the middle of them all."""
    offsets = group_means(xy, labels, int(labels.max()) + 1)
    spreads = offsets.std(axis=0)
    offsets = (offsets - offsets.mean(axis=0)) / np.maximum(spreads, spreads.max() / 3 or 1.0)
    points = np.round(np.arctan2(offsets[:, 1], offsets[:, 0]) / (np.pi / 4)).astype(int) % 8
    return distinct([_COMPASS[point] if far else "centre" for point, far in zip(points, np.hypot(*offsets.T) > 0.5)])


def distinct(names: Sequence[str]) -> list[str]:
    """Names that occur several times get (1), (2) and so on."""
    totals, seen, numbered = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return numbered
