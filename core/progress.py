"""Progress callbacks. A callback gets the share done, 0 to 1, and cancels the work by raising."""

from __future__ import annotations

from typing import Callable

Progress = Callable[[float], object]


def silent(share: float) -> None:
    """Stands in where nobody listens."""


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0) -> Progress:
    """A callback for the part of the work that runs from `start` to `end`."""
    if progress is None:
        return silent
    return lambda share: progress(start + (end - start) * share)
