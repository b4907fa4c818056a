"""Keeps the path of a weights file out of a clustered layer, which may be sent to anyone, and finds the file again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from .recipe import Recipe

KEY = "WEIGHTS_FILE"
# By their names, the files used since QGIS started. A temporary layer has no folder to look in, and lasts no longer.
_USED: dict[str, str] = {}


def without_path(recipe: Recipe) -> Recipe:
    if not (path := recipe.settings.get(KEY)):
        return recipe
    _USED[Path(path).name] = path
    return replace(recipe, settings={**recipe.settings, KEY: Path(path).name})


def with_path(recipe: Recipe, layer_file: str) -> Recipe:
    """A file that has been used goes before one beside the layer. The layer cannot point anywhere else."""
    if not (name := PureWindowsPath(recipe.settings.get(KEY, "")).name):  # it splits at both kinds of slash
        return recipe
    used, beside = Path(_USED.get(name, "")), Path(layer_file).parent / name
    return replace(recipe, settings={**recipe.settings, KEY: str(used if used.is_file() else beside)})
