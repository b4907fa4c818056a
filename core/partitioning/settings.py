"""Checks of the whole-number settings."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from ..errors import ClusteringError


def check_count(what: str, number: int, least: int, most: int | None = None) -> None:
    if not isinstance(number, Integral) or number < least or (most is not None and number > most):
        span = f"from {least} up" if most is None else f"from {least} to {most:,}"
        raise ClusteringError(f"The number of {what} must be a whole number {span}, not {number!r}.")


def random_numbers(seed: int) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise ClusteringError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return np.random.default_rng(seed)
