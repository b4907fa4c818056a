"""Exact agglomerative clustering in which any two clusters may merge."""

from .engines import classic_merges

__all__ = ["classic_merges"]
