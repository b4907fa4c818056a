"""What each cluster is: in sentences, in a table of means, and as lines across the fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import sample_rows
from ...core.naming import NOTABLE
from ...core.profiles import FieldProfile, standardised
from ...core.wording import counted, figure, plural
from ..results.clustering import Clustering
from ..styles.symbols import mixed
from . import charts
from .names import FeatureNames
from .page import Card, Chart, Section
from .tables import MOST_ROWS, Cell, Entry, TextTable, amount, cluster_table, number, percent, whole

MOST_CARDS, MOST_LINES, MOST_FIELDS, MOST_MEMBER_LINES = 12, 12, 30, 30
BELOW, ABOVE, REST = "#8073ac", "#e08214", "#d9dee3"


def cards(result: Clustering, names: FeatureNames, typical: Sequence[str]) -> list[Card]:
    study, legend = result.study, result.legend
    shown = []
    for label, size in enumerate(result.sizes[:MOST_CARDS].tolist()):
        ranked = sorted(zip(result.profiles, study.titles), key=lambda pair: -abs(pair[0].deviations[label]))[:3]
        traits = [
            _trait(profile, title, label) for profile, title in ranked if abs(profile.deviations[label]) >= NOTABLE
        ]
        traits = [traits[0] + " overall", *traits[1:]] if traits else ["close to the overall mean in every field"]
        size_text = counted(size, study.features.kind)
        if study.settings.weight_field:
            share = result.weights[label] / result.weights.sum()
            size_text += f" with {share:.1%} of {study.title_of(study.settings.weight_field)}"
        text = "; ".join([size_text, *traits]) + "."
        if result.medoids is not None:
            text += f" Its medoid, or most central member, is {names.exactly(study.table.rows[result.medoids[label]])}."
        elif names.field:
            text += f" {'It holds' if size <= 3 else 'Typical:'} {typical[label]}."
        title = legend.full_title(label)
        shown.append(Card(title[0].upper() + title[1:], legend.colours[label], text))
    return shown + further_card(result)


def further_card(result: Clustering) -> list[Card]:
    rest = result.sizes[MOST_CARDS:]
    if not len(rest):
        return []
    text = f"{counted(int(rest.sum()), result.study.features.kind)} in all, at most {rest.max():,} in one."
    return [Card(counted(len(rest), f"further {result.noun}"), REST, f"{text} See the tables below.")]


def _trait(profile: FieldProfile, title: str, label: int) -> str:
    means, overall, code = profile.means[label], profile.overall, profile.marked[label]
    if categories := profile.variable.categories:
        return f"{title} is {categories[code]} in {means[code]:.0%} against {overall[code]:.0%}"
    return f"{title} {figure(means[0], profile.spread)} against {figure(overall[0], profile.spread)}"


def _mean(profile: FieldProfile, label: int | None = None) -> Cell:
    """Of a cluster, shaded by how far it stands out, or of all features."""
    means = profile.overall if label is None else profile.means[label]
    if categories := profile.variable.categories:
        return Cell(f"{categories[means.argmax()]} {means.max():.0%}")
    z = 0.0 if label is None else profile.deviations[label]
    shade = mixed("#ffffff", ABOVE if z > 0 else BELOW, min(abs(z), 2) * 0.35) if z else ""
    return number(means[0], profile.spread)._replace(background=shade)


def profile_sections(result: Clustering) -> list[Section]:
    profiles, titles, nouns = result.profiles, result.study.titles, plural(result.noun)
    ranked = sorted(range(len(profiles)), key=lambda field: -profiles[field].separation)[:MOST_FIELDS]
    limits = ""
    if len(profiles) > MOST_FIELDS:
        limits = f" The {MOST_FIELDS} of the {len(profiles)} fields that separate best are shown."
    shares = [profiles[field].separation for field in ranked]
    notes = [f"{share:.0%}" for share in shares]
    bars = charts.bars([titles[field] for field in ranked], shares, notes, charts.INK, range=[0, 1], tickformat=".0%")
    weight_field = result.study.settings.weight_field
    weighted = f", weighted by {result.study.title_of(weight_field)}" if weight_field else ""
    means = f"Means in the fields' own units{weighted}. Orange is above the overall mean and purple below it.{limits}"
    separation = (
        f"The share of each field's variance that lies between the {nouns}. At 100%, the {result.noun} tells you the "
        f"field's value; near 0, it tells you nothing.{limits}"
    )
    sections = [
        Section("Sizes and profiles", [means, _table(result, sorted(ranked))]),
        Section(f"What separates the {nouns}", [separation, bars]),
    ]
    if numeric := [field for field in sorted(ranked) if profiles[field].variable.categories is None]:
        about = (
            f"A thick line is a {result.noun}'s mean, and the thin lines are up to {MOST_MEMBER_LINES} of its members. "
            "Click a number in the legend to hide it, or double-click to see it alone."
        )
        if result.count > MOST_LINES:
            about += f" The first {MOST_LINES} {nouns} are drawn."
        sections.append(Section(f"The {nouns} across the fields", [about, _parallel_coordinates(result, numeric)]))
    return sections


def _table(result: Clustering, fields: list[int]) -> TextTable:
    study, shown = result.study, range(min(result.count, MOST_ROWS))
    weight_field, sums = study.settings.weight_field, dict(result.totals)
    if weight_field:
        sums[weight_field] = result.weights
    share_title = f"Share of {study.title_of(weight_field)}" if weight_field else "Share"
    columns: list[tuple[str, Sequence[Entry]]] = [
        (plural(study.features.kind).capitalize(), list(map(whole, result.sizes[shown]))),
        *((f"Sum of {study.title_of(name)}", list(map(amount, own[shown]))) for name, own in sums.items()),
        (share_title, list(map(percent, result.weights[shown] / result.weights.sum()))),
        *((study.titles[field], [_mean(result.profiles[field], label) for label in shown]) for field in fields),
    ]
    total = [whole(len(study)), *(amount(float(own.sum())) for own in sums.values()), percent(1.0, 0)]
    return cluster_table(result.legend, columns, total + [_mean(result.profiles[field]) for field in fields])


def _parallel_coordinates(result: Clustering, fields: list[int]) -> Chart:
    study, positions = result.study, list(range(len(fields)))
    profiles, titles = [result.profiles[field] for field in fields], [study.titles[field] for field in fields]
    columns = [standardised(study.prepared.transformed.variables[field].values, study.weights) for field in fields]
    thin: list[dict[str, Any]] = []
    thick: list[dict[str, Any]] = []
    for label in range(min(result.count, MOST_LINES)):
        rows = np.flatnonzero(result.labels == label)
        rows = rows[sample_rows(len(rows), MOST_MEMBER_LINES)]
        colour, name = result.legend.colours[label], charts.text(result.legend.values[label], 20)
        shared = {"legendgroup": str(label), "name": name, "marker": {"color": colour, "size": 8}}
        scores = np.column_stack([*(values[rows] for values in columns), np.full(len(rows), np.nan)])
        thin.append(
            {
                **shared,
                "x": [*positions, None] * len(rows),
                "y": charts.numbers(scores.ravel()),
                "mode": "lines" if len(fields) > 1 else "markers",
                "line": {"color": colour, "width": 0.8},
                "opacity": 0.3,
                "hoverinfo": "skip",
                "showlegend": False,
            }
        )
        notes = (f"{title}: {_mean(profile, label).text}" for title, profile in zip(titles, profiles))
        thick.append(
            {
                **shared,
                "x": positions,
                "y": charts.numbers(profile.deviations[label] for profile in profiles),
                "mode": "lines+markers",
                "line": {"color": colour, "width": 3.5},
                "hovertext": [charts.text(note, 80) for note in notes],
                "hoverinfo": "text+name",
            }
        )
    x = {**charts.named_ticks(titles, 24), "gridcolor": "#c5ccd3"}
    legend = {"tracegroupgap": 0, "orientation": "h", "y": 1.02, "yanchor": "bottom"}
    y = {"title": "Standard deviations from the mean"}
    return replace(charts.chart(thin + thick, 420, x, y, showlegend=True, legend=legend), least_width=24 * len(fields))
