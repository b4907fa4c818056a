"""Saves a clustering as a model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.model import Model, ModelField, Reading
from ..layers.ground import is_known
from ..outputs.outputs import Outputs
from ..results.clustering import Clustering


def write_model(result: Clustering, outputs: Outputs) -> None:
    study, progress = result.study, result.study.reporter.stage("Saving the model", 0.1)
    table, settings, crs = study.table, study.settings, study.features.crs
    model = Model.fit(
        study.prepared.preprocessor,
        np.column_stack([variable.with_gaps() for variable in table.variables]),
        result.labels,
        centres=result.representatives,
        neurons=result.neurons,
        sample_weight=study.weights,
        places=table.places,
        progress=progress,
    )
    has_crs = table.places is not None and is_known(crs) and study.places.ground.is_measurable
    classes = zip(model.classes, result.names, result.legend.colours)
    model = replace(
        model,
        method=result.method,
        fields=[ModelField(study.features.field(each.name).name(), each.categories) for each in table.variables],
        classes=[replace(each, name=name, colour=colour) for each, name, colour in classes],
        reading=Reading(settings.method.missing, "; ".join(settings.cells.no_data), crs.toWkt() if has_crs else ""),
    )
    outputs.save("OUTPUT_MODEL", model.save)
    if result.tree is not None:
        moved = int((model.labels(study.space, study.reporter.check_cancelled) != result.labels).sum())
        study.reporter.log(
            f"The model gives a feature the class with the nearest mean. That would move {moved:,} of these "
            f"{len(study):,} features ({moved / len(study):.1%}) to another class."
        )
