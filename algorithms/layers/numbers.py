"""Reads a field as numbers, also where they are stored as text."""

from __future__ import annotations

import re
from itertools import filterfalse
from math import nan
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QLocale

from ...core.arrays import Floats
from ...core.errors import ClusteringError
from ...core.progress import Tick
from .features import PROGRESS_EVERY, Features, field_index

_LOCALES = {"point": QLocale("en_US"), "comma": QLocale("de_DE")}
_DIGIT = re.compile(r"\d")
_THOUSANDS_GAP = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
# QLocale would take 0,125 for 125 with a thousands separator.
_FALSE_THOUSANDS = {"point": re.compile(r"\D?0\d*,"), "comma": re.compile(r"\D?0\d*\.")}
# A field of numbers has at most a few different marks for "missing", such as NA, * and -.
MOST_MISSING_MARKS = 3


class WordsError(ClusteringError):
    """The field holds words, not numbers."""


def read_numbers(features: Features, name: str, decimal_mark: str) -> Floats:
    """A field's values, with NaN where they are missing or infinite."""
    column = features.column(name)
    kinds = set(map(type, column)) - {type(None)}
    if str in kinds and kinds <= {str, int, float}:  # a JSON field can mix them
        numbers = _parse(features, name, column, decimal_mark)
        values = np.array([numbers.get(cell, nan) if isinstance(cell, str) else cell for cell in column], float)
    elif kinds <= {int, float, bool}:
        values = np.array(column, float)
    else:
        kind = features.fields.at(field_index(features.fields, name)).typeName()
        raise ClusteringError(
            f"The field “{name}” is of type {kind}, which is neither numbers nor text. Leave it out, or turn it into "
            "a number with the field calculator."
        )
    values[~np.isfinite(values)] = nan
    return values


def _parse(features: Features, name: str, column: list[Any], decimal_mark: str) -> dict[str, float]:
    """The number that each text with a digit stands for, under the one reading that fits them all."""
    distinct = [text for text in dict.fromkeys(column) if isinstance(text, str) and text.strip()]
    texts = list(filter(_DIGIT.search, distinct))
    features.tick()
    words = [text for text in filterfalse(_DIGIT.search, distinct) if any(map(str.isalpha, text))]
    numeric = len(texts) or sum(isinstance(cell, (int, float)) for cell in column)
    if words and (not numeric or len(words) > max(numeric, MOST_MISSING_MARKS)):
        raise _words_error(name, words[0])
    marks = list(_LOCALES) if decimal_mark == "automatic" else [decimal_mark]
    readings = [_read_while_possible(texts, mark, features.tick) for mark in marks]
    whole = [reading for reading in readings if len(reading) == len(texts)]
    if not whole:
        stray = texts[max(map(len, readings))]
        raise _unreadable_error(features, name, texts, stray, column.index(stray), marks)
    for text, one, other in zip(texts, whole[0], whole[-1]):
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


def _words_error(name: str, example: str) -> WordsError:
    return WordsError(
        f"The field “{name}” holds words, such as “{example[:60]}”, not numbers. Leave it out, or choose Gower "
        "distance, which takes words as categories (in the hierarchical tools and PAM)."
    )


def _unreadable_error(
    features: Features, name: str, texts: list[str], stray: str, row: int, marks: list[str]
) -> ClusteringError:
    def is_number(text: str) -> bool:
        return any(_read_while_possible([text], mark, features.tick) for mark in _LOCALES)

    if not any(map(is_number, texts[:100])) and any(map(str.isalpha, stray)):
        return _words_error(name, stray)
    if not is_number(stray):
        problem = "is not a number. Correct it, remove any unit or sign round it, or empty the cell"
    elif len(marks) > 1:
        problem = "has another decimal mark than the values before it. Use one decimal mark in the whole field"
    else:
        problem = f"does not have a decimal {marks[0]}. Change “Decimal mark in text fields”"
    return ClusteringError(f"In the field “{name}”, “{stray[:60]}” ({features.mention(row)}) {problem}.")
