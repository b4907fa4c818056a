"""The styles that colour features by their cluster."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from qgis.core import QgsCategorizedSymbolRenderer, QgsExpression, QgsRendererCategory, QgsSymbolLayer

from ...core.arrays import Bools, Floats, Ints
from ...core.wording import counted, plural
from ..layers.features import POINTS
from .style import Style
from .symbols import Symbols, class_border, mixed

# QGIS crawls with thousands of legend entries. Past the first number, only the second get an entry of their own.
MOST_ENTRIES, ENTRIES_WHEN_MORE = 250, 50
MOST_SHADED = 50


@dataclass(frozen=True)
class Legend:
    """What a cluster style shows. `labels` index the other lists, and -1 marks a feature that is left out."""

    symbols: Symbols
    labels: Ints
    values: Sequence[Any]
    colours: Sequence[str]
    noun: str = "cluster"
    names: Sequence[str] = ()

    def title(self, label: int) -> str:
        return f"{self.values[label]}: {self.names[label]}" if self.names else str(self.values[label])

    def full_title(self, label: int) -> str:
        """A number needs the noun before it, and a name does not."""
        is_number = str(self.values[label])[:1].isdigit()
        return f"{self.noun * is_number} {self.title(label)}".lstrip()

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.values)).tolist()

    @property
    def own_entries(self) -> int:
        return len(self.values) if len(self.values) <= MOST_ENTRIES else ENTRIES_WHEN_MORE

    def entry(self, value: Any, colour: str, title: str, size: int) -> QgsRendererCategory:
        return QgsRendererCategory(value, self.symbols.plain(colour), f"{title} ({counted(size, self.symbols.noun)})")

    def entries(self, start: int = 0) -> list[QgsRendererCategory]:
        """The entries for the clusters from `start` on, and for the features that are left out."""
        sizes = self.sizes
        entries = [
            self.entry(self.values[label], self.colours[label], self.title(label), sizes[label])
            for label in range(start, self.own_entries)
        ]
        by_colour = defaultdict(list)
        for label in range(self.own_entries, len(self.values)):
            # Thousands of lone points in colour would drown the real groups.
            is_lone_point = sizes[label] == 1 and self.symbols.kind == POINTS
            by_colour["" if is_lone_point else self.colours[label]].append(label)
        if lone := [self.values[label] for label in by_colour.pop("", [])]:
            entries.append(QgsRendererCategory(lone, self.symbols.ring(), f"On their own ({len(lone):,} points)"))
        for colour, group in by_colour.items():
            values, size = [self.values[label] for label in group], sum(sizes[label] for label in group)
            entries.append(self.entry(values, colour, counted(len(group), f"further {self.noun}"), size))
        if left_out := int((self.labels < 0).sum()):
            title = f"Left out ({counted(left_out, self.symbols.noun)})"
            entries.append(QgsRendererCategory("", self.symbols.left_out(), title))
        return entries


def cluster_style(legend: Legend, field: str, medoid_field: str = "", name: str = "Clusters") -> Style:
    if medoid_field:
        return Style(name, _with_overlay(legend, field, legend.symbols.star(medoid_field)))
    return Style(name, QgsCategorizedSymbolRenderer(field, legend.entries()))


def neuron_style(legend: Legend, field: str, sides_field: str) -> Style:
    """The neurons in their classes' colours, with a heavy line along the border of each class."""
    return Style("Classes", _with_overlay(legend, field, class_border(sides_field)))


def _with_overlay(legend: Legend, field: str, overlay: QgsSymbolLayer) -> QgsCategorizedSymbolRenderer:
    """The overlay is drawn after all features have their colours."""
    entries = legend.entries()
    for entry in entries:
        symbol = entry.symbol().clone()
        symbol.appendSymbolLayer(overlay.clone())
        symbol.symbolLayer(symbol.symbolLayerCount() - 1).setRenderingPass(1)
        entry.setSymbol(symbol)
    renderer = QgsCategorizedSymbolRenderer(field, entries)
    renderer.setUsingSymbolLevels(True)
    return renderer


def hierarchy_style(legend: Legend, field: str, leaf_field: str, leaves: Floats, codes: Sequence[Any]) -> Style:
    """Each cluster in its hue, and its main branches in shades of that hue."""
    cluster, leaf = QgsExpression.quotedColumnRef(field), QgsExpression.quotedColumnRef(leaf_field)
    shaded = min(len(legend.values), MOST_SHADED)
    cases: list[str] = []
    entries: list[QgsRendererCategory] = []
    for label in range(shaded):
        rows = np.flatnonzero((legend.labels == label) & ~np.isnan(leaves))
        rows = rows[np.argsort(leaves[rows])]
        own_codes = [str(codes[row]) for row in rows.tolist()]
        branches = _branches(own_codes, 5 if shaded <= 12 else 3)
        tests = []
        for (start, stop), shade in zip(branches, np.linspace(-0.55, 0.35, len(branches))):
            key = f"branch {len(entries) + 1}"
            tests.append(f"WHEN {leaf} <= {int(leaves[rows[stop - 1]])} THEN '{key}'")
            colour = legend.colours[label]
            if len(branches) > 1:
                colour = mixed(colour, "#ffffff" if shade < 0 else "#000000", abs(shade))
            code = _shared_start(own_codes[start], own_codes[stop - 1])
            title = f"{legend.values[label]}: {code if len(code) <= 14 else '…' + code[-12:]}"
            entries.append(legend.entry(key, colour, title, stop - start))
        if tests:
            value = QgsExpression.quotedValue(legend.values[label])
            cases.append(f"WHEN {cluster} = {value} THEN CASE {' '.join(tests)} END")
    expression = f"CASE {' '.join(cases)} ELSE {cluster} END" if cases else cluster
    return Style("Hierarchy", QgsCategorizedSymbolRenderer(expression, entries + legend.entries(shaded)))


def _branches(codes: list[str], most: int) -> list[tuple[int, int]]:
    """Ranges of the sorted codes: the largest branch is split at its top until there are enough."""
    branches = [(0, len(codes))] if codes else []
    while len(branches) < most:
        divisible = [(start, stop) for start, stop in branches if codes[start] < codes[stop - 1]]
        if not divisible:
            break
        start, stop = max(divisible, key=lambda branch: branch[1] - branch[0])
        last = codes[stop - 1]
        middle = bisect_left(codes, last[: len(_shared_start(codes[start], last)) + 1], start + 1, stop - 1)
        branches.remove((start, stop))
        branches += [(start, middle), (middle, stop)]
    return sorted(branches)


def _shared_start(one: str, other: str) -> str:
    return "".join(digit for digit, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other)))


def core_style(legend: Legend, field: str, core_field: str, in_core: Bools) -> Style:
    test = f"{QgsExpression.quotedColumnRef(core_field)} IS NOT NULL"
    return Style("Stability", _partly_pale(legend, field, test, in_core, ("core", "unstable")))


def change_style(legend: Legend, field: str, changed_field: str, is_changed: Bools) -> Style:
    test = f"{QgsExpression.quotedColumnRef(changed_field)} = 1"
    return Style("Changes", _partly_pale(legend, field, test, is_changed, ("changed", "unchanged")))


def _partly_pale(
    legend: Legend, field: str, test: str, passes: Bools, words: tuple[str, str]
) -> QgsCategorizedSymbolRenderer:
    """The features that pass the test in their cluster's colour, and the others in a pale tint of it."""
    cluster, (full, other) = QgsExpression.quotedColumnRef(field), words
    full_sizes = np.bincount(legend.labels[passes & (legend.labels >= 0)], minlength=len(legend.values)).tolist()
    named = min(len(legend.values), MOST_SHADED)
    entries = []
    for value, colour, size, full_size in zip(legend.values[:named], legend.colours, legend.sizes, full_sizes):
        if full_size:
            entries.append(legend.entry(value, colour, f"{value}: {full}", full_size))
        if full_size < size:
            entries.append(legend.entry(f"{value} {other}", pale(colour), f"{value}: {other}", size - full_size))
    if len(legend.values) > named:
        others = [f"{value} {other}" for value in legend.values[named:]]
        size = sum(legend.sizes[named:]) - sum(full_sizes[named:])
        entries.append(legend.entry(others, "#eeeeee", f"Further {plural(legend.noun)}: {other}", size))
    expression = f"if({test}, {cluster}, {cluster} || ' {other}')"
    return QgsCategorizedSymbolRenderer(expression, entries + legend.entries(named))


def pale(colour: str) -> str:
    return mixed(colour, "#ffffff", 0.75)
