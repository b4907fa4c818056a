"""Plotly figures as plain dictionaries, in one look."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from math import isfinite
from textwrap import wrap
from typing import Any

from .page import Chart

INK, GREY, GRID, MARK = "#33506b", "#8793a0", "#e9edf0", "#d55e00"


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
        return {"automargin": True, "fixedrange": True, "gridcolor": GRID, "zerolinecolor": GREY, **own, "title": title}

    look = {
        "height": height,
        "margin": {"l": 10, "r": 14, "t": 14, "b": 10},
        "font": {"family": "system-ui, Segoe UI, Helvetica, Arial, sans-serif", "size": 12, "color": "#1f2933"},
        "showlegend": False,
        "hovermode": "closest",
        "dragmode": False,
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
    # Short lines leave room for the bars on a narrow screen.
    lines = [wrap(str(name), 22, max_lines=2, placeholder="…") for name in names]
    y = {**named_ticks(names), "ticktext": ["<br>".join(map(text, own)) for own in lines], "autorange": "reversed"}
    y.update(showgrid=False, ticks="outside", tickcolor="#fff")
    height = (100 if "title" in x else 70) + len(names) * (32 if max(map(len, lines)) > 1 else 22)
    return chart([trace], height, {**x, "nticks": 6, "tickangle": 0}, y, margin={"l": 10, "r": 70, "t": 6, "b": 10})


def curve(
    xs: Sequence[int],
    ys: Sequence[float],
    x_title: str,
    y_title: str,
    marked: tuple[int, float] | None = None,
    **y: object,
) -> Chart:
    """A line, and a diamond at the `marked` point."""
    line = {"x": list(xs), "y": numbers(ys), "mode": "lines+markers", "line": {"color": INK}, "marker": {"size": 5}}
    traces, every = [line], [*xs, *(marked or ())[:1]]
    if marked:
        diamond = {"symbol": "diamond", "size": 13, "color": MARK}
        traces.append({"x": [marked[0]], "y": numbers([marked[1]]), "mode": "markers", "marker": diamond})
    x: dict[str, Any] = {"title": x_title, "zeroline": False}
    if max(every) - min(every) < 8:
        x["dtick"] = 1
    elif marked and max(every) > 30 * min(every):
        x.update(type="log", dtick="D2", tickangle=0)
    return chart([{**trace, "hoverinfo": "x+y"} for trace in traces], 240, x, {"title": y_title, **y})
