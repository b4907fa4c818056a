"""The report of `compare`. Every clustering is given in the numbers of the first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Ints, members
from ...core.comparison import Agreement, Comparison
from ...core.wording import counted, decimals, listed, plural
from ..layers.places import Places
from ..styles.clusters import Legend
from ..styles.measures import agreement_colours
from ..styles.symbols import Symbols
from . import charts
from .crosstab import crosstab
from .maps import BaseMap
from .names import FeatureNames
from .page import Card, Page, Section, Verdict, settings_section
from .tables import MOST_ROWS, Cell, Entry, TextTable, percent, whole

MOST_TABLES, MOST_PAIRS = 8, 45
# Adjusted Rand indices.
CLOSE, PARTIAL = 0.8, 0.5
RAND_INDEX = "The adjusted Rand index is 1 for the same clusters and about 0 for agreement by chance."


@dataclass(frozen=True)
class Labelling:
    name: str
    labels: Ints  # positions in `classes`; -1 for none
    classes: list[str]


def comparison_page(
    title: str, places: Places, labellings: list[Labelling], agreement: Agreement, remarks: list[str], script: str
) -> Page:
    features, base_map = places.features, BaseMap(places)
    shares, (reference, *others) = agreement.shares, labellings
    known = ~np.isnan(shares)
    levels = np.unique(np.append(shares[known], 1.0))[::-1]
    titles = [
        "all agree"
        if level == 1
        else "the methods disagree"
        if len(others) == 1
        else f"{level:.0%} agree with {reference.name}"
        for level in levels.tolist()
    ]
    labels = np.where(known, np.searchsorted(-levels, -shares), -1)
    legend = Legend(Symbols(features.kind, len(features)), labels, titles, agreement_colours(len(levels))[::-1], "")
    cards = [
        Card(text[0].upper() + text[1:], colour, f"{counted(size, features.kind)}.")
        for text, colour, size in zip(titles, legend.colours, legend.sizes)
    ]
    first = agreement.pairs[0, 1]
    figures = [
        (f"{(shares[known] == 1).mean():.1%}", "classed alike by all"),
        (f"{first.differing:,}", f"differ between {reference.name} and {others[0].name}"),
        (decimals(first.adjusted_rand, 3), "adjusted Rand index of those two: 1 for the same clusters, 0 for chance"),
    ]
    sections = [_pairs_section(labellings, agreement)]
    sections += [
        _table_section(reference, other, agreement.pairs[0, index])
        for index, other in enumerate(others[:MOST_TABLES], 1)
    ]
    if len(others) > MOST_TABLES:
        remarks = [f"Only the first {MOST_TABLES} clusterings have a table against {reference.name}.", *remarks]
    if (shares < 1).any():
        sections.append(_disputed_section(base_map.names, labellings, agreement))
    return Page(
        title,
        f"{listed([other.name for other in others], 8)} against {reference.name}. Each cluster goes by the number of "
        f"its best match in {reference.name}.",
        [_verdict(labellings, agreement, features.kind)],
        base_map.lookup(legend),
        base_map.picture(legend),
        cards,
        figures,
        [*sections, settings_section(remarks, script)],
    )


def _verdict(labellings: list[Labelling], agreement: Agreement, kind: str) -> Verdict:
    (one, other), worst = min(agreement.pairs.items(), key=lambda item: item[1].adjusted_rand)
    if not any(pair.differing for pair in agreement.pairs.values()):
        return Verdict("The methods agree exactly.", "They differ at most in how they number the clusters.")
    index = worst.adjusted_rand
    aside = ", the least alike," if len(labellings) > 2 else ""
    text = (
        f"{labellings[one].name} and {labellings[other].name}{aside} differ on "
        f"{worst.differing / worst.compared:.1%} of the {plural(kind)}."
    )
    if index >= CLOSE:
        return Verdict("The methods agree closely.", text)
    lead = "The methods partly disagree." if index >= PARTIAL else "The methods disagree."
    return Verdict(lead, f"{text} Rely on a feature's cluster only where all agree.", True)


def _pairs_section(labellings: list[Labelling], agreement: Agreement) -> Section:
    pairs = list(agreement.pairs.items())[:MOST_PAIRS]
    names = [f"{labellings[one].name} and {labellings[other].name}" for (one, other), _ in pairs]
    indices = [pair.adjusted_rand for _, pair in pairs]
    notes = [decimals(index, 3) for index in indices]
    rows: list[list[Entry]] = [
        [
            name,
            whole(pair.compared),
            whole(pair.differing),
            percent(pair.differing / pair.compared),
            Cell(note, pair.adjusted_rand),
        ]
        for name, note, (_, pair) in zip(names, notes, pairs)
    ]
    note = f"The first {MOST_PAIRS} pairs are shown; the log has all." if len(agreement.pairs) > MOST_PAIRS else ""
    table = TextTable(["Pair", "Compared", "Differing", "Share", "Adjusted Rand index"], rows, note=note)
    bars = charts.bars(names, indices, notes, charts.INK, range=[min(0, *indices), 1], title="Adjusted Rand index")
    return Section("Pair by pair", [RAND_INDEX, table, bars])


def _table_section(reference: Labelling, other: Labelling, pair: Comparison) -> Section:
    unmatched = np.cumsum(pair.partners < 0).tolist()
    columns = [
        reference.classes[partner] if partner >= 0 else f"no match ({number})"
        for partner, number in zip(pair.partners.tolist(), unmatched)
    ]
    about = f"Features by {reference.name} (rows) and {other.name} (columns). Those in the shaded cells agree."
    table = crosstab(reference.name, reference.classes, columns, pair.table, pair.partners)
    return Section(f"{other.name} against {reference.name}", [about, table])


def _disputed_section(names: FeatureNames, labellings: list[Labelling], agreement: Agreement) -> Section:
    """Features that are disputed in the same way are one row, so that no order among them is made up."""
    disputed, classes = np.flatnonzero(agreement.shares < 1), [*labellings[0].classes, "no match"]
    ways, kinds, sizes = np.unique(
        np.array(agreement.matched).T[disputed], axis=0, return_inverse=True, return_counts=True
    )
    groups, rows = members(kinds.ravel(), len(ways)), []
    for way in np.argsort(-sizes, kind="stable")[:MOST_ROWS].tolist():
        examples = ", ".join(names.first(disputed[groups[way]], 5)) + (", …" if sizes[way] > 5 else "")
        cells: list[Entry] = [examples, *(classes[label] for label in ways[way].tolist()), whole(sizes[way])]
        rows.append(cells)
    about = f"The {counted(len(disputed), 'feature')} on which they differ, by the way in which they do."
    note = f"The {MOST_ROWS} commonest of {len(ways):,} ways are listed." if len(ways) > MOST_ROWS else ""
    table = TextTable(["Features", *(labelling.name for labelling in labellings), "Count"], rows, note=note)
    return Section("Where they disagree", [about, table])
