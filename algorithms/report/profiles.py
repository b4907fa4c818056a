"""What each cluster is: in sentences, in a table of means, and as lines across the fields."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats, sample_rows
from ...core.naming import NOTABLE, level
from ...core.profiles import FieldProfile
from ...core.table import Variable
from ...core.wording import counted, figure
from ..results.clustering import Clustering
from ..styles.symbols import mixed
from . import charts
from .page import Card, Cell, Chart, Section, TextTable

MOST_CARDS, OPEN_ROWS, MOST_ROWS, MOST_LINES, MOST_FIELDS = 12, 25, 250, 12, 30
BELOW, ABOVE = "#8073ac", "#e08214"


@dataclass(frozen=True)
class Profile:
    """One field across the clusters that the report shows."""

    variable: Variable
    separation: float  # the share of its variance that lies between the clusters
    deviations: Floats
    cells: list[str]
    phrases: list[str]
    overall: str


def profiles(result: Clustering) -> list[Profile]:
    return list(map(_in_words, result.profiles))


def _in_words(profile: FieldProfile) -> Profile:
    variable, means, overall = profile.variable, profile.means[:MOST_ROWS], profile.overall
    if names := variable.categories:
        cells = [f"{names[row.argmax()]} {row.max():.0%}" for row in means]
        usual = f"{names[overall.argmax()]} {overall.max():.0%}"
        phrases = [
            f"{variable.name} is {names[code]} in {row[code]:.0%} against {overall[code]:.0%}"
            for row, code in zip(means, profile.marked)
        ]
    else:
        cells, usual = [figure(value, profile.spread) for value in means[:, 0]], figure(overall[0], profile.spread)
        phrases = [f"{variable.name} {level(z)}, {cell} against {usual}" for z, cell in zip(profile.deviations, cells)]
    return Profile(variable, profile.separation, profile.deviations, cells, phrases, usual)


def cards(result: Clustering, fields: list[Profile]) -> list[Card]:
    study = result.study
    shown = []
    for label, size in enumerate(result.sizes[:MOST_CARDS].tolist()):
        ranked = sorted(fields, key=lambda profile: -abs(profile.deviations[label]))[:3]
        traits = [profile.phrases[label] for profile in ranked if abs(profile.deviations[label]) >= NOTABLE]
        traits = [traits[0] + " overall", *traits[1:]] if traits else ["close to the overall mean in every field"]
        text = "; ".join([counted(size, study.features.kind), *traits]) + "."
        if result.medoids is not None:
            text += f" Its medoid is {study.features.mention(study.table.rows[result.medoids[label]])}."
        elif size <= 3 and study.features.source.label_field:
            names = [study.features.label(row) for row in sorted(study.table.rows[result.labels == label].tolist())]
            text += f" It holds {', '.join(names)}."
        shown.append(Card(f"Cluster {result.legend.values[label]}:", result.legend.colours[label], text))
    if result.count > MOST_CARDS:
        rest = result.sizes[MOST_CARDS:]
        text = f"{counted(int(rest.sum()), study.features.kind)} in all, at most {rest.max():,} in one."
        shown.append(Card(counted(len(rest), "smaller cluster") + ":", "#d9dee3", text))
    return shown


def profile_sections(result: Clustering, fields: list[Profile]) -> list[Section]:
    ranked = sorted(fields, key=lambda profile: -profile.separation)[:MOST_FIELDS]
    shown = [profile for profile in fields if any(profile is other for other in ranked)]
    limits = f" The {MOST_FIELDS} fields that separate best are shown." if len(fields) > MOST_FIELDS else ""
    shares = [profile.separation for profile in ranked]
    names = [profile.variable.name for profile in ranked]
    sections = [
        Section(
            "Sizes and profiles",
            [
                f"Means in the fields' own units. Orange is above the overall mean and purple below it.{limits}",
                *_tables(result, shown),
            ],
        ),
        Section(
            "What separates the clusters",
            [
                "The share of each field's variance that lies between the clusters. At 100%, the cluster tells "
                "you the field's value; near 0, it tells you nothing.",
                charts.bars(
                    names, shares, [f"{share:.0%}" for share in shares], charts.INK, range=[0, 1], tickformat=".0%"
                ),
            ],
        ),
    ]
    numeric = [profile for profile in shown if profile.variable.categories is None]
    if numeric:
        limit = f", for the {MOST_LINES} largest clusters" if result.count > MOST_LINES else ""
        about = (
            f"Parallel coordinates{limit}. A thick line is a cluster's mean, and the thin lines are up to 30 of its "
            "members. Click a cluster in the legend to hide it, or double-click to see it alone."
        )
        sections.append(Section("The clusters across the fields", [about, _parallel_coordinates(result, numeric)]))
    return sections


def _tables(result: Clustering, fields: list[Profile]) -> list[TextTable]:
    def shaded(profile: Profile, label: int) -> Cell:
        z = profile.deviations[label] if profile.variable.categories is None else 0.0
        return Cell(profile.cells[label], background=mixed("#ffffff", ABOVE if z > 0 else BELOW, min(abs(z), 2) * 0.35))

    shown, totals = range(min(result.count, MOST_ROWS)), result.totals
    columns: list[tuple[str, Sequence[Cell | str]]] = [
        ("Size", [f"{size:,}" for size in result.sizes[shown].tolist()]),
        ("Share", [f"{size / len(result.labels):.1%}" for size in result.sizes[shown].tolist()]),
        *((f"Sum of {name}", list(map(figure, sums[shown]))) for name, sums in totals.items()),
        *((profile.variable.name, [shaded(profile, label) for label in shown]) for profile in fields),
    ]
    sums = (figure(float(sums.sum())) for sums in totals.values())
    overall = ["All", f"{len(result.labels):,}", "100%", *sums, *(profile.overall for profile in fields)]
    return cluster_tables(result, columns, overall)


def cluster_tables(
    result: Clustering, columns: Collection[tuple[str, Sequence[Cell | str]]], overall: Sequence[str] = ()
) -> list[TextTable]:
    """A row per cluster, from each column's title and cells. The later rows are folded away."""
    legend = result.legend
    rows: list[list[Cell | str]] = [
        [Cell(str(legend.values[label]), swatch=legend.colours[label]), *(cells[label] for _, cells in columns)]
        for label in range(min(result.count, MOST_ROWS))
    ]
    header = ["Cluster", *(title for title, _ in columns)]
    folded = TextTable(header, rows[OPEN_ROWS:], folded_as=f"Clusters {OPEN_ROWS + 1} to {len(rows)}")
    last: list[list[Cell | str]] = [[*overall]] if overall else []
    return [TextTable(header, rows[:OPEN_ROWS] + last), *([folded] if folded.rows else [])]


def _parallel_coordinates(result: Clustering, fields: list[Profile]) -> Chart:
    columns = [profile.variable.values for profile in fields]
    means, spreads = np.array([(values.mean(), values.std() or 1.0) for values in columns]).T
    positions = list(range(len(fields)))
    thin: list[dict[str, Any]] = []
    thick: list[dict[str, Any]] = []
    for label in range(min(result.count, MOST_LINES)):
        rows = np.flatnonzero(result.labels == label)
        rows = rows[sample_rows(len(rows), 30)]
        scores = (np.column_stack([values[rows] for values in columns]) - means) / spreads
        colour = result.legend.colours[label]
        shared = {
            "legendgroup": str(label),
            "name": f"Cluster {result.legend.values[label]}",
            "marker": {"color": colour, "size": 8},
        }
        thin.append(
            {
                **shared,
                "x": [*positions, None] * len(rows),
                "y": charts.numbers(np.column_stack([scores, np.full(len(rows), np.nan)]).ravel()),
                "mode": "lines" if len(fields) > 1 else "markers",
                "line": {"color": colour, "width": 0.8},
                "opacity": 0.3,
                "hoverinfo": "skip",
                "showlegend": False,
            }
        )
        thick.append(
            {
                **shared,
                "x": positions,
                "y": charts.numbers(profile.deviations[label] for profile in fields),
                "mode": "lines+markers",
                "line": {"color": colour, "width": 3.5},
                "hovertext": [
                    charts.text(f"{profile.variable.name}: {profile.cells[label]}", 80) for profile in fields
                ],
                "hoverinfo": "text+name",
            }
        )
    x = {**charts.named_ticks([profile.variable.name for profile in fields], 24), "gridcolor": "#c5ccd3"}
    return charts.chart(
        thin + thick,
        380,
        x,
        {"title": "Standard deviations from the mean"},
        showlegend=True,
        legend={"tracegroupgap": 0},
    )
