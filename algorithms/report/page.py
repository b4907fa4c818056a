"""The parts that a report is made of, and the page that holds them. All text is escaped by the template."""

from __future__ import annotations

from collections.abc import Sequence
from configparser import ConfigParser
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import scipy
from qgis.core import Qgis

from ..packages import how_to_install, import_problem
from .badges import Badge
from .tables import TextTable


@dataclass(frozen=True)
class Chart:
    """A plotly figure."""

    data: list[dict[str, Any]]
    layout: dict[str, Any]
    least_width: int = 0  # in pixels; on a narrower screen it scrolls sideways
    kind: str = "chart"


@dataclass(frozen=True)
class Picture:
    png: str  # base64
    size: tuple[int, int]
    caption: str
    badges: Sequence[Badge] = ()
    legend: Sequence[tuple[str, str]] = ()  # colour and text
    ramp: tuple[str, list[str], str] | None = None  # lowest value, colours, highest value
    classes: str = ""  # for a map of the features, which can then be zoomed: see `BaseMap.packed_classes`
    kind: str = "picture"


@dataclass(frozen=True)
class Row:
    """Blocks side by side, as many as fit with this width in pixels."""

    blocks: Sequence[Chart | Picture]
    least_width: int
    kind: str = "row"


@dataclass(frozen=True)
class Code:
    text: str
    kind: str = "code"


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | TextTable | Chart | Picture | Row | Code | None]


def settings_section(remarks: list[str], script: str) -> Section:
    return Section("Settings", [*remarks, "This call repeats the run in the QGIS Python console.", Code(script)])


class Card(NamedTuple):
    title: str
    colour: str
    text: str


class Verdict(NamedTuple):
    lead: str
    text: str
    is_caution: bool = False


@dataclass(frozen=True)
class Findings:
    """What one tool adds to the report of a clustering. Both come before the usual ones."""

    verdicts: list[Verdict] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)


@dataclass(frozen=True)
class Lookup:
    """The features, packed for the search box and for the maps that zoom."""

    prompt: str
    remark: str
    names: str
    classes: str
    geometry: dict[str, Any] | None


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    verdicts: list[Verdict]
    lookup: Lookup
    map: Picture | None
    cards: list[Card]
    figures: list[tuple[str, str]]  # value and meaning
    sections: list[Section]

    def write(self, path: Path) -> None:
        plotly = "" if import_problem("plotly.offline") else import_module("plotly.offline").get_plotlyjs()
        given = {"page": self, "plotly": plotly, "advice": how_to_install("plotly"), "origin": _origin()}
        path.write_text(_template().render(given), encoding="utf-8")


@cache
def _template() -> Any:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined  # which some builds of QGIS lack

    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template("page.html")


def _origin() -> str:
    metadata = ConfigParser()
    metadata.read(Path(__file__).resolve().parents[2] / "metadata.txt", encoding="utf-8")
    return (
        f"Made on {date.today().isoformat()} with Spatial Clustering {metadata['general']['version']}, "
        f"QGIS {Qgis.version().partition('-')[0]}, numpy {numpy.__version__} and SciPy {scipy.__version__}."
    )
