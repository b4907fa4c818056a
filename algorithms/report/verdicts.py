"""What the report says first: whether the clusters are real, what to rely on, and whether the bounds are met."""

from __future__ import annotations

from math import isnan

import numpy as np

from ...core.chance import Refit, against_chance
from ...core.margins import share_nearer_across
from ...core.progress import Progress
from ...core.structure import assess
from ...core.wording import counted, figure, joined, plural
from ..results.clustering import Clustering
from .page import Verdict

DOMINANT_SHARE = 0.85
# Shares of a field's variance that lie between the clusters.
TELLING, UNTELLING = 0.4, 0.15
# A feature with a lower margin could as well be in its runner-up.
BORDERLINE = 0.1
# Borders are sharp if a smaller share of the features along them would fit the other side better.
SHARP = 0.15


def verdicts(result: Clustering, progress: Progress) -> list[Verdict]:
    return [*_judgement(result, progress), *_bounds(result)]


def _judgement(result: Clustering, progress: Progress) -> list[Verdict]:
    if not 1 < result.count < len(result.labels):
        text = f"With one {result.noun}, or one for each feature, nothing can be said of the fit."
        return [Verdict("There is nothing to judge.", text, True)]
    if result.classes is not None:  # they were made elsewhere
        return [_reliance(result)]
    is_dominated = result.weights.max() >= DOMINANT_SHARE * result.weights.sum()
    reality = _against_chance(result, result.refit, progress) if result.refit else _structure(result)
    if reality and reality.is_caution:
        return [_dominated(result), reality] if is_dominated else [reality]
    if is_dominated:  # outliers alone make any index look good, which then says nothing about the rest
        return [_dominated(result)]
    return [reality, _reliance(result)] if reality else [_reliance(result)]


def _against_chance(result: Clustering, refit: Refit, progress: Progress) -> Verdict | None:
    study = result.study
    chance = against_chance(study.prepared, study.graph, result.labels, refit, progress)
    if chance is None:
        return None
    shuffles = f"the mean of {len(chance.shuffled)} shuffles" if len(chance.shuffled) > 1 else "one shuffle"
    if chance.rows < len(study):
        shuffles += f", on {counted(chance.rows, study.features.kind)} of the map; on all of it, chance does less"
    evidence = (
        f"They explain {result.explained:.1%} of the variance. With the values shuffled over the map, the same method "
        f"explains {chance.usual:.1%} ({shuffles})."
    )
    if chance.strength != "strong" and (once := chance.unweighted) and once.strength == "strong":
        plain = (
            f"Counting each {study.features.kind} once, they explain {once.explained:.1%} and chance {once.usual:.1%}."
        )
        return Verdict(
            "The regions are a real pattern, but owe much of their fit to a few heavy weights.", f"{evidence} {plain}"
        )
    if chance.strength == "none":
        advice = "Do not read a pattern into them. Try rates in place of counts, a transform, or other fields."
        return Verdict("The regions are no better than chance.", f"{evidence} {advice}", True)
    if chance.strength == "faint":
        advice = "Rely on the broadest contrasts only, and test them with the tool “Stability of regions”."
        return Verdict("The regions beat chance, but not by much.", f"{evidence} {advice}", True)
    times = f"{result.explained / chance.usual:.1f}".removesuffix(".0") if chance.usual else "many"
    least = "at least " if chance.rows < len(study) else ""
    return Verdict(f"The regions are a real pattern: they explain {least}{times} times what chance would.", evidence)


def _structure(result: Clustering) -> Verdict:
    nouns, fit = plural(result.noun), f"They explain {result.explained:.1%} of the variance."
    strength = assess(result.study.space, result.labels).strength
    lead, text = {
        "clear": ("are separate groups", "Clear gaps lie between them, so other methods should find them too."),
        "moderate": ("are distinct, but overlap at their edges", "They stand apart more than slices of one cloud do."),
        "continuum": ("are types on a continuum", "No clear gaps lie between them: use them as a summary."),
        "none": (
            "are no better than chance",
            "The features form one cloud, and its fields shuffled one by one would cluster as well. Try other fields.",
        ),
    }[strength]
    return Verdict(f"The {nouns} {lead}.", f"{fit} {text}", strength == "none")


def _dominated(result: Clustering) -> Verdict:
    study, remedies = result.study, []
    if study.settings.method.transform == "none":
        remedies.append("a logarithm or ranks under “Transform” (TRANSFORM)")
    if result.linkage not in ("ward", None):
        remedies.append("Ward linkage")
    whole = study.title_of(study.settings.weight_field) if study.settings.weight_field else "the features"
    text = f"It has {result.weights.max() / result.weights.sum():.0%} of {whole}, so the others mostly mark outliers."
    advice = f" For more even sizes, try {joined(remedies, 'or')}." if remedies else ""
    return Verdict(f"One {result.noun} holds nearly everything.", text + advice, True)


def _reliance(result: Clustering) -> Verdict:
    study, nouns = result.study, plural(result.noun)
    ranked = sorted(zip((profile.separation for profile in result.profiles), study.titles), reverse=True)
    telling = [f"{title} ({share:.0%})" for share, title in ranked[:4] if share >= TELLING]
    if telling:
        text = f"The {nouns} tell most about {joined(telling)}, as shares of each field's variance."
    else:
        text = (
            f"Only the {nouns}' means: even in {ranked[0][1]}, {1 - ranked[0][0]:.0%} of the variance is inside them."
        )
    if untelling := [title for share, title in ranked[1:][::-1][:4] if share < UNTELLING]:
        text += f" They say little about {joined(untelling)}."
    features = plural(study.features.kind)
    if result.touching is None:
        borderline = (result.margins.margin < BORDERLINE).mean()
        text += f" {borderline:.0%} of the {features} are borderline: another {result.noun} would fit nearly as well."
    elif not isnan(across := share_nearer_across(study.space, result.labels, result.representatives, study.graph)):
        kind = "sharp" if across < SHARP else "gradual, so do not rely on their exact line"
        text += f" The borders are {kind}: {across:.0%} of the {features} along them are more like the other side."
    return Verdict("What to rely on.", text)


def _bounds(result: Clustering) -> list[Verdict]:
    least, most = result.bounds
    if not (least or most) or not result.is_connected:
        return []
    name, sums = next(iter(result.totals.items()), ("", result.sizes))
    unit = result.study.title_of(name) if name else plural(result.study.features.kind)
    asked = joined([f"{words} {bound:,.15g}" for words, bound in (("at least", least), ("at most", most)) if bound])
    lowest, highest = float(sums.min()), float(sums.max())
    is_met = lowest >= least * (1 - 1e-9) and highest <= (most or np.inf) * (1 + 1e-9)
    text = f"Each region was to have {asked} {unit}. They have from {figure(lowest, 1)} to {figure(highest, 1)}."
    return [Verdict(f"The size bounds are {'met' if is_met else 'not met'}.", text, not is_met)]
