"""The report's pictures of a self-organising map."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.geometry.shapes import Shapes
from ...core.geometry.wkb import POLYGON
from ...core.partitioning.som import Som
from ...core.wording import figure
from ..results.clustering import Clustering
from ..styles.measures import DARKEST, LIGHTEST
from ..styles.symbols import mixed
from . import charts
from .badges import Badge
from .maps import in_pixels, legend_entries
from .page import Picture, Row, Section
from .profiles import MOST_FIELDS
from .raster import NOTHING, as_png, edges_of, rasterise

LOW, HIGH, SHADES = "#f7fbff", "#1d4f91", 64
SIDE, MARGIN, BORDER_WIDTH = 1000, 10, 5
MOST_NUMBERED_NEURONS = 150
MOST_EPOCHS_CHARTED = 200


def som_sections(result: Clustering, network: Som, weights: Floats) -> list[Section]:
    grid, study = network.grid, result.study
    corners = grid.outlines()
    rings = np.concatenate([corners, corners[:, :1]], axis=1)
    xy, size = in_pixels(rings.reshape(-1, 2), SIDE, MARGIN)
    neurons = rasterise(Shapes.simple(xy, POLYGON, rings.shape[1]), size, 1)
    is_border = edges_of(np.append(network.neuron_classes, NOTHING)[neurons], BORDER_WIDTH)

    def drawn(classes: Ints, colours: list[str], shrink: int) -> str:
        study.reporter.check_cancelled()
        image = np.where(is_border, len(colours) + 1, np.append(classes, len(colours))[neurons])
        return as_png(image, [*colours, "#ffffff", "#000000"], shrink)

    def plane(values: Floats, caption: str, low: str, high: str, shrink: int) -> Picture:
        spread = float(np.ptp(values))
        shades = [mixed(low, high, step / (SHADES - 1)) for step in range(SHADES)]
        steps = np.round((SHADES - 1) * (values - values.min()) / (spread or 1.0)).astype(int)
        ramp = (figure(float(values.min()), spread), [low, high], figure(float(values.max()), spread))
        return Picture(drawn(steps, shades, shrink), size, caption, ramp=ramp)

    cells = xy.reshape(rings.shape)[:, :-1]
    radius = min(float(np.ptp(cells[0], axis=0).min()) / 2.6, SIDE / 25)
    hits = (
        zip(network.hits().tolist(), cells.mean(axis=1).round().tolist()) if len(grid) <= MOST_NUMBERED_NEURONS else ()
    )
    badges = [Badge(str(count), x, y, x, y, radius, "#ffffff") for count, (x, y) in hits if count]
    badges = badges if network.hits().max() < 1000 else []
    legend = replace(result.legend, labels=result.labels)
    caption = "Classes" + (", with the number of features that each neuron wins" if badges else "")
    overview = [
        Picture(drawn(network.neuron_classes, list(legend.colours), 1), size, caption, badges, legend_entries(legend)),
        plane(network.u_matrix(), "U-matrix: how much each neuron differs from those beside it", LIGHTEST, DARKEST, 1),
    ]
    titles = [study.title_of(variable.name) for variable in study.table.numeric]
    planes = [plane(values, title, LOW, HIGH, 2) for title, values in zip(titles[:MOST_FIELDS], weights.T)]
    about = (
        f"{grid.rows} by {grid.columns} neurons. A neuron stands for the features that are most like it, and similar "
        "features land on nearby neurons. Where a class border follows a dark ridge of the U-matrix, it is a real gap "
        "in the data; where it crosses light ground, the classes blend."
    )
    fields = "Each field's value across the same neurons, in its own units."
    if len(titles) > MOST_FIELDS:
        fields += f" The first {MOST_FIELDS} fields are shown."
    return [
        Section("The map of neurons", [about, Row(overview, 340)]),
        Section("Component planes", [fields, Row(planes, 170)]),
        _learning_section(network),
    ]


def _learning_section(network: Som) -> Section:
    epochs = np.unique(np.linspace(1, len(network.errors), MOST_EPOCHS_CHARTED).astype(int))
    about = (
        "The error is half the sum of the squared distances from the features to their winning neurons. The "
        f"quantisation error, the mean of those distances, is {figure(network.quantisation_error)}."
    )
    if network.topographic_error is not None:
        about += (
            f" The topographic error, the share of features whose two nearest neurons do not touch, is "
            f"{network.topographic_error:.1%}."
        )
    curve = charts.curve(epochs.tolist(), network.errors[epochs - 1].tolist(), "Epoch", "Error", rangemode="tozero")
    return Section("Learning curve", [about, curve])
