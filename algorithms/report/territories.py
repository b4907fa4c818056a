"""The report of `territories`, which are judged by balance and shape and not by fields."""

from __future__ import annotations

import numpy as np

from ...core.wording import counted, figure, joined, plural
from ..results.clustering import Clustering
from .clustering import closing_sections
from .maps import BaseMap
from .page import Card, Page, Section, Verdict
from .profiles import MOST_CARDS, further_card
from .shapes import shape_sections
from .tables import MOST_ROWS, Cell, Entry, cluster_table, number


def territories_page(result: Clustering, imbalance: float, script: str) -> Page:
    study, legend = result.study, result.legend
    features, base_map = study.features, BaseMap(study.places)
    totals = {study.title_of(name): sums for name, sums in result.totals.items()}
    totals = totals or {plural(features.kind): result.sizes.astype(float)}
    deviations = {name: sums / sums.mean() - 1 for name, sums in totals.items()}
    cards = [
        Card(
            f"Territory {legend.title(label)}",
            legend.colours[label],
            "; ".join(f"{figure(sums[label], 1)} {name}" for name, sums in totals.items()) + ".",
        )
        for label in range(min(result.count, MOST_CARDS))
    ]
    figures = [(f"{len(result.labels):,}", f"of {counted(len(features), features.kind)} placed")]
    columns: dict[str, list[Entry]] = {}
    for name, sums in totals.items():
        figures.append((figure(float(sums.mean())), f"{name} in a territory, on average"))
        figures.append((f"{np.abs(deviations[name]).max():.1%}", "at most above or below that"))
        shares = deviations[name][:MOST_ROWS].tolist()
        columns[name if result.totals else name.capitalize()] = [
            number(total, 1) for total in sums[:MOST_ROWS].tolist()
        ]
        columns[f"Against the mean of {name}"] = [Cell(f"{round(share, 3) + 0:+.1%}", share) for share in shares]
    worst = f"The farthest is {max(np.abs(shares).max() for shares in deviations.values()):.1%} from it."
    if imbalance:
        verdict = Verdict("The balance is met.", f"Each territory was to be within {imbalance:g}% of the mean. {worst}")
    else:
        verdict = Verdict("The territories are as even as could be made.", f"Each was to have the mean. {worst}")
    balance = Section("Balance", [cluster_table(legend, columns.items())])
    return Page(
        result.title,
        f"Compact, connected territories with equal totals of {joined(list(totals))}, from location alone.",
        [verdict],
        base_map.lookup(legend),
        base_map.picture(legend, is_numbered=True),
        cards + further_card(result),
        figures,
        [balance, *shape_sections(result), *closing_sections(result, base_map.names, script)],
    )
