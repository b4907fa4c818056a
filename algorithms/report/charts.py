"""Plotly figures as plain dictionaries, in one look."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from math import isfinite
from typing import Any

from .page import Chart

INK, GREY, GRID = "#33506b", "#8793a0", "#e9edf0"


def text(words: object, longest: int = 40) -> str:
    """Plotly reads tags and entities in any text, so users' words are escaped for it too."""
    words = str(words)
    return escape(words if len(words) <= longest else words[: longest - 1] + "…", quote=False)


def numbers(values: Iterable[Any]) -> list[float | None]:
    """JSON has no NaN, and six digits are more than a chart shows."""
    return [float(f"{value:.6g}") if isfinite(value) else None for value in values]


def chart(data: list[dict[str, Any]], height: int, x: dict[str, Any], y: dict[str, Any], **layout: object) -> Chart:
    def axis(own: dict[str, Any]) -> dict[str, Any]:
        title = {"text": own.get("title", ""), "standoff": 8}
        return {"automargin": True, "gridcolor": GRID, "zerolinecolor": GREY, **own, "title": title}

    look = {
        "height": height,
        "margin": {"l": 10, "r": 14, "t": 14, "b": 10},
        "font": {"family": "system-ui, Segoe UI, Helvetica, Arial, sans-serif", "size": 12, "color": "#1f2933"},
        "showlegend": False,
        "hovermode": "closest",
    }
    return Chart(data, {**look, "xaxis": axis(x), "yaxis": axis(y), **layout})


def named_ticks(names: Sequence[object], longest: int = 40) -> dict[str, Any]:
    """Names at 0, 1, 2, ... Plotly would merge equal names, and take some for numbers or dates."""
    return {"tickvals": list(range(len(names))), "ticktext": [text(name, longest) for name in names], "zeroline": False}


def bars(names: Sequence[object], values: Sequence[float], notes: list[str], colours: object, **x: object) -> Chart:
    """Horizontal bars, the first on top, each with a note at its end."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(names))),
        "x": numbers(values),
        "text": notes,
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "none",
        "marker": {"color": colours},
    }
    y = {**named_ticks(names), "autorange": "reversed", "showgrid": False, "ticks": "outside", "tickcolor": "#fff"}
    return chart([trace], 70 + 22 * len(names), x, y, margin={"l": 10, "r": 70, "t": 6, "b": 10})


def curve(xs: Sequence[int], ys: Sequence[float], x_title: str, y_title: str, marked: int = 0, **y: object) -> Chart:
    line = {"x": list(xs), "y": numbers(ys), "mode": "lines+markers", "line": {"color": INK}, "marker": {"size": 5}}
    mark = {"type": "line", "x0": marked, "x1": marked, "yref": "paper", "y0": 0, "y1": 1}
    shapes = [{**mark, "line": {"color": "#d55e00", "dash": "dot", "width": 1.5}}] if marked else []
    x: dict[str, Any] = {"title": x_title, "zeroline": False}
    if xs[-1] - xs[0] < 8:
        x["dtick"] = 1
    elif marked and xs[-1] > 30 * xs[0]:
        x.update(type="log", dtick="D2")
    return chart([{**line, "hoverinfo": "x+y"}], 230, x, {"title": y_title, **y}, shapes=shapes)
