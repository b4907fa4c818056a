"""Dataclasses as plain lists, numbers and text, and back. Only the declared types are made, so no file can run code."""

from __future__ import annotations

import sys
from dataclasses import asdict, fields, is_dataclass
from math import isfinite
from typing import Any, TypeVar

import numpy as np

Made = TypeVar("Made")


def to_plain(instance: Any) -> dict[str, Any]:
    def plain(items: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in items}

    return asdict(instance, dict_factory=plain)


def from_plain(kind: type[Made], saved: object) -> Made:
    """Raises `ValueError`, naming the entry, if `saved` does not have the form of the dataclass."""
    declared = {field.name: str(field.type) for field in fields(kind)}  # type: ignore[arg-type]
    if not isinstance(saved, dict):
        raise ValueError(f"a part that should describe the {kind.__name__.lower()} does not")
    for name in declared.keys() - saved.keys():
        raise ValueError(f"the entry “{name}” is missing")
    names = vars(sys.modules[kind.__module__])
    return kind(**{name: _value(annotation, saved[name], name, names) for name, annotation in declared.items()})


def _value(annotation: str, saved: Any, entry: str, names: dict[str, Any]) -> Any:
    """Annotations are read as text, because Python 3.9 cannot evaluate `X | None`."""
    if annotation.endswith(" | None"):
        return None if saved is None else _value(annotation.removesuffix(" | None"), saved, entry, names)
    if annotation.startswith("list[") and isinstance(saved, list):
        return [_value(annotation[len("list[") : -1], item, entry, names) for item in saved]
    if annotation == "Floats" and isinstance(saved, list):
        rows = [_value("list[float]" if isinstance(row, list) else "float", row, entry, names) for row in saved]
        if len(set(map(np.shape, rows))) <= 1:
            return np.array(rows, float)
    if annotation == "float" and type(saved) in (int, float) and abs(saved) < 1e300 and isfinite(saved):
        return float(saved)
    if annotation in ("str", "int", "bool") and type(saved).__name__ == annotation:
        return saved
    if is_dataclass(names.get(annotation)):
        return from_plain(names[annotation], saved)
    raise ValueError(f"the entry “{entry}” holds the wrong kind of value")
