"""What the report of `classify` adds: the unusual features, and who changed class."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...core.arrays import Bools, Ints
from ...core.sample_weights import or_ones
from ...core.wording import counted, plural
from ..results.clustering import Clustering
from .crosstab import crosstab
from .maps import BaseMap
from .members import MOST_LISTED
from .page import Findings, Section, Verdict
from .profiles import REST
from .tables import MOST_ROWS, Entry, TextTable, cluster_cell, number

# With more unusual features than this, the model may not suit them.
MANY_UNUSUAL = 0.1


def classified_findings(result: Clustering, is_unusual: Bools, earlier: Ints | None, base_map: BaseMap) -> Findings:
    kind, count = result.study.features.kind, int(is_unusual.sum())
    text = "An unusual one is farther from its class than all those that the class was made from."
    if is_caution := count > MANY_UNUSUAL * len(is_unusual):
        text += " With so many, check the fields and their units, or make a new model."
    lead = f"{count:,} of the {counted(len(is_unusual), kind)} {'is' if count == 1 else 'are'} unusual."
    findings = Findings([Verdict(lead, text, is_caution)])
    if empty := [str(value) for value in result.legend.values[result.count :]]:
        findings.verdicts.append(Verdict("Some classes have no member here:", f"{', '.join(empty[:MOST_ROWS])}."))
    if earlier is not None and (earlier >= 0).any():
        findings.verdicts.insert(0, _change_verdict(result, earlier))
        findings.sections.extend(_change_sections(result, earlier, base_map))
    if count:
        findings.sections.append(_unusual_section(result, is_unusual, base_map))
    return findings


def _moves(result: Clustering, earlier: Ints, is_weighted: bool = False) -> sparse.csr_matrix:
    known, count = earlier >= 0, len(result.legend.values)
    weights = or_ones(result.study.table.weights if is_weighted else None, len(earlier))
    return sparse.coo_matrix((weights[known], (earlier[known], result.labels[known])), (count, count)).tocsr()


def _change_verdict(result: Clustering, earlier: Ints) -> Verdict:
    study, legend, moves = result.study, result.legend, _moves(result, earlier).tocoo()
    changes = np.where(moves.row != moves.col, moves.data, 0).astype(int)
    known, top = int(moves.sum()), changes.argmax()
    lead = f"{changes.sum():,} of {counted(known, study.features.kind)} changed class ({changes.sum() / known:.1%})."
    text = ""
    if changes.any():
        old, new = (f"“{legend.title(label)}”" for label in (moves.row[top], moves.col[top]))
        text = f"The commonest move, by {changes[top]:,} of them, is from {old} to {new}. "
    if study.settings.weight_field and (weighted := _moves(result, earlier, True)).sum():
        share = 1 - weighted.diagonal().sum() / weighted.sum()
        text += f"Those that changed hold {abs(share):.1%} of {study.title_of(study.settings.weight_field)}. "
    if known < len(earlier):
        text += f"{len(earlier) - known:,} more had no earlier class."
    return Verdict(lead, text)


def _change_sections(result: Clustering, earlier: Ints, base_map: BaseMap) -> list[Section]:
    study, legend, count = result.study, result.legend, len(result.legend.values)
    kinds = plural(study.features.kind)
    is_changed = (earlier >= 0) & (earlier != result.labels)
    labels = legend.labels.copy()
    labels[study.table.rows[~is_changed]] = count
    titles = [*(f"moved to {legend.title(label)}" for label in range(count)), "did not move"]
    changes = replace(legend, labels=labels, values=titles, colours=[*legend.colours, REST], noun="", names=())
    rows, columns = [cluster_cell(legend, label) for label in range(count)], [f"Now {value}" for value in legend.values]
    blocks = [
        base_map.picture(changes, f"The {kinds} that changed, in the colour of their new class."),
        f"The {kinds} by their earlier class and their class now. Those in the shaded cells stayed.",
        crosstab("Earlier", rows, columns, _moves(result, earlier), np.arange(count)),
    ]
    if study.settings.weight_field:
        weighted = crosstab("Earlier", rows, columns, _moves(result, earlier, True), np.arange(count))
        blocks += [f"The same in sums of {study.title_of(study.settings.weight_field)}.", weighted]
    sections = [Section("Who changed class", blocks)]
    if is_changed.any():
        changed = np.flatnonzero(is_changed)
        firmest = changed[np.argsort(-result.margins.margin[changed], kind="stable")][:MOST_ROWS].tolist()
        cells: list[list[Entry]] = [
            [
                base_map.names.exactly(study.table.rows[row]),
                rows[earlier[row]],
                rows[result.labels[row]],
                number(result.margins.margin[row], 1),
            ]
            for row in firmest
        ]
        about = "The firmest changes come first. With a margin near 0, a feature has only just crossed into its class."
        headings = [study.features.kind.capitalize(), "Earlier", "Now", "Margin"]
        table = TextTable(headings, cells, note=_rest_note(len(cells), len(changed), "CHANGED"), open_rows=MOST_LISTED)
        sections.append(Section(f"The {kinds} that changed", [about, table]))
    return sections


def _unusual_section(result: Clustering, is_unusual: Bools, base_map: BaseMap) -> Section:
    study, distances, unusual = result.study, result.margins.own_distance, np.flatnonzero(is_unusual)
    rows: list[list[Entry]] = [
        [
            base_map.names.exactly(study.table.rows[row]),
            cluster_cell(result.legend, result.labels[row]),
            number(distances[row]),
        ]
        for row in unusual[np.argsort(-distances[unusual], kind="stable")][:MOST_LISTED].tolist()
    ]
    about = (
        "The lexical distance says how much a feature's values differ from those of its class. The farthest come first."
    )
    note = _rest_note(len(rows), len(unusual), "UNUSUAL")
    table = TextTable([study.features.kind.capitalize(), "Class", "Lexical distance"], rows, note=note)
    return Section(f"Unusual {plural(study.features.kind)}", [about, table])


def _rest_note(listed: int, count: int, field: str) -> str:
    return f"The first {listed} of {count:,} are listed; all have {field} = 1." if listed < count else ""
