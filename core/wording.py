"""Numbers and lists as messages, legends and reports write them."""

from __future__ import annotations

from math import floor, isfinite, log10


def listed(names: list[str], most: int = 5) -> str:
    shown = ", ".join(name if len(name) <= 200 else f"{name[:40]}…" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def plural(noun: str) -> str:
    if noun.endswith("ry"):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "ch")) else "s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def joined(words: list[str], last: str = "and") -> str:
    """As in a sentence: "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def decimals(value: float, places: int = 2) -> str:
    """Never "-0.00"."""
    return f"{round(value, places) + 0.0:.{places}f}" if isfinite(value) else "none"


def figure(value: float, spread: float = 0.0) -> str:
    """Three significant digits; with a `spread`, as many as it takes to show differences of that size."""
    if not isfinite(value):
        return "infinite" if value > 0 else "none"
    size = min(max(abs(value), spread / 10), 10 * spread) if spread else abs(value)
    if not 1e-6 <= size < 1e15 or abs(value) >= 1e15:
        return f"{value:.3g}"
    separator = "," if abs(value) >= 10_000 else ""  # a year has none
    text = f"{value:{separator}.{max(0, 2 - floor(log10(size)))}f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text
