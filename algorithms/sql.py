"""Names in SQL."""

from __future__ import annotations


def quoted_name(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names if name)
