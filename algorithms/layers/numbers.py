"""Reads a field as numbers, also where they are stored as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import filterfalse
from math import nan
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QLocale

from ...core.arrays import Floats
from ...core.errors import ClusteringError
from ...core.nodata import has_code
from ...core.progress import Tick
from ...core.wording import listed
from ..settings import CellSettings
from .cells import value_types
from .features import Features
from .records import PROGRESS_EVERY

_LOCALES = {"point": QLocale("en_US"), "comma": QLocale("de_DE")}
_DIGIT = re.compile(r"\d")
_THOUSANDS_GAP = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
# QLocale would take 0,125 for 125 with a thousands separator.
_FALSE_THOUSANDS = {"point": re.compile(r"\D?0\d*,"), "comma": re.compile(r"\D?0\d*\.")}
_USUAL_MARK = re.compile(r"\W*(n\W?[ad]|nan|null|missing|no ?data|inf(inity)?|#[^ ]+)?\W*", re.IGNORECASE)
_UNIT_SIGNS = str.maketrans("", "", "%$€£")
# A field of measurements has at most a few other marks for "missing", such as "suppressed".
MOST_MISSING_MARKS = 3
# Up to this many different whole numbers may as well be the codes of categories.
MOST_CODES = 20


class CategoriesError(ClusteringError):
    """The field holds categories, not numbers."""


def missing_texts(cells: CellSettings) -> set[str]:
    """What a text means "missing" by, once stripped and in lower case."""
    return {"", *map(str.lower, cells.no_data)}


def read_numbers(
    features: Features,
    name: str,
    cells: CellSettings,
    log: Callable[[str], object] = len,
    has_no_categories: bool = False,
) -> Floats:
    """A field's values, with NaN where they are missing or infinite. With `has_no_categories`, any word is missing."""
    kinds = value_types(features.cells(name))
    if str in kinds and kinds <= {str, int, float}:  # a JSON field can mix them
        column = features.column(name)
        numbers = _parse(features, name, column, cells, None if has_no_categories else log)
        values = np.array([numbers.get(cell, nan) if type(cell) is str else cell for cell in column], float)
    elif kinds <= {int, float, bool}:
        values = np.ma.filled(features.cells(name).astype(float), nan)
    else:
        kind = features.field(name).typeName()
        raise ClusteringError(
            f"The field “{name}” is of type {kind}, which is neither numbers nor text. Leave it out, or turn it into "
            "a number with the field calculator."
        )
    values[~np.isfinite(values)] = nan
    for code, is_number in (_LOCALES["point"].toDouble(text.replace(",", ".")) for text in cells.no_data):
        if is_number:
            values[has_code(values, code)] = nan
    return values


def read_own_numbers(features: Features, name: str) -> Floats:
    """A field that one of our tools wrote. A spreadsheet may have given it a decimal comma, but no thousands."""
    has_commas = any(isinstance(cell, str) and "," in cell for cell in features.column(name))
    return read_numbers(features, name, CellSettings("comma" if has_commas else "point"))


def _parse(
    features: Features, name: str, column: list[Any], cells: CellSettings, log: Callable[[str], object] | None
) -> dict[str, float]:
    """The number that each text with a digit stands for, under the one decimal mark that fits them all.

    Words may show that the field holds categories. Without a `log` to name them in, they are not looked at.
    """
    distinct, codes = [cell for cell in dict.fromkeys(column) if cell is not None], missing_texts(cells)
    given = [cell for cell in distinct if isinstance(cell, str) and cell.strip().lower() not in codes]
    texts = list(filter(_DIGIT.search, given))
    features.tick()
    words = list(filterfalse(_USUAL_MARK.fullmatch, filterfalse(_DIGIT.search, given)))
    if words and log:
        numbers = [str(cell) for cell in distinct if not isinstance(cell, str)] + texts
        if len(words) > MOST_MISSING_MARKS or not _are_measurements(numbers):
            raise _categories_error(name, words[0])
        log(f"In the field “{name}”, these are taken to mean “missing”: {listed(words)}.")
    marks = list(_LOCALES) if cells.decimal_mark == "automatic" else [cells.decimal_mark]
    readings = [_read_while_possible(texts, mark, features.tick) for mark in marks]
    whole = [numbers for numbers in readings if len(numbers) == len(texts)]
    if not whole:
        stray = texts[max(map(len, readings))]
        raise _unreadable_error(features, name, texts, stray, column.index(stray), marks)
    for text, one, other in zip(texts, *whole) if len(whole) > 1 else ():
        if one != other:
            raise ClusteringError(
                f"The field “{name}” can be read in two ways: “{text.strip()}” is either {one:.15g} or {other:.15g}. "
                "Set “Decimal mark in text fields” (DECIMAL_MARK), under the advanced parameters."
            )
    return dict(zip(texts, whole[0]))


def _read_while_possible(texts: list[str], mark: str, tick: Tick) -> list[float]:
    to_double, false_thousands = _LOCALES[mark].toDouble, _FALSE_THOUSANDS[mark].match
    numbers = []
    for text in texts:
        number, readable = to_double(text)
        if not readable:
            number, readable = to_double(_THOUSANDS_GAP.sub("", text))
        if not readable or false_thousands(text.lstrip()):
            break
        numbers.append(number)
        if len(numbers) % PROGRESS_EVERY == 0:
            tick()
    return numbers


def _is_number(text: str) -> bool:
    return any(_read_while_possible([text], mark, tuple) for mark in _LOCALES)


def _are_measurements(texts: list[str]) -> bool:
    """Whether the numbers among these texts are too many, or too fine, to be the codes of categories."""
    numbers = [text for text in texts[:1000] if _is_number(text.translate(_UNIT_SIGNS))]
    return len(numbers) > MOST_CODES or any(re.search(r"[.,]0*[1-9]", text) for text in numbers)


def _categories_error(name: str, example: str) -> CategoriesError:
    return CategoriesError(
        f"The field “{name}” holds categories, such as “{example[:60]}”, not only numbers. Leave it out, or choose "
        "Gower distance, which takes categories (in PAM, and in the hierarchical tools with complete or average "
        "linkage). If that text means “missing”, put it in “Codes for no data” (NO_DATA)."
    )


def _unreadable_error(
    features: Features, name: str, texts: list[str], stray: str, row: int, marks: list[str]
) -> ClusteringError:
    found = f"In the field “{name}”, “{stray[:60]}” ({features.mention(row)})"
    if not _is_number(stray):
        message = f"{found} is not a number. Correct it, remove any unit or sign round it, or empty the cell."
        if _are_measurements(texts):
            return ClusteringError(message)
        return CategoriesError(f"{message} If the field holds categories, choose Gower distance.")
    if len(marks) > 1:
        return ClusteringError(
            f"{found} has another decimal mark than the values before it. Use one decimal mark in the whole field."
        )
    return ClusteringError(f"{found} does not have a decimal {marks[0]}. Change “Decimal mark in text fields”.")
