"""Progress callbacks. A callback gets the share done, 0 to 1, and cancels the work by raising."""

from __future__ import annotations

from typing import Callable

Progress = Callable[[float], object]
# Called often during work that cannot say how far it is, so that the user can cancel.
Tick = Callable[[], object]


def silent(share: float) -> None:
    """Stands in where nobody listens."""


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0) -> Progress:
    """A callback for the part of the work that runs from `start` to `end`."""
    if progress is None:
        return silent
    return lambda share: progress(start + (end - start) * share)


def rising(progress: Progress) -> Progress:
    """A callback that never falls, so that work within a batch can report 0 just to let the user cancel."""
    done = 0.0

    def advance(share: float) -> None:
        nonlocal done
        done = max(done, share)
        progress(done)

    return advance
