"""What the report calls the features."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from ..layers.columns import as_text
from ..layers.features import POLYGONS, Features

# A report is handed on, so without the user's choice it takes only fields whose name says that they hold places.
_PLACE = "town|city|village|municipality|commune|district|county|region|province|department|country|place"
_PLACE_FIELD = re.compile(rf"({_PLACE})(_?name)?", re.IGNORECASE)
# In a layer of areas these are places too: NAME, name_long, NAME_2, AREANAME, LSOA11NM, nom.
_NAME = r"name(_long|_en|_?\d+|lsad\d*)?|(area|zone|ward|tract|[a-z]+\d\d)_?(name|nm)"
_AREA_FIELD = re.compile(rf"{_NAME}|nom|nombre|nome|naam|nazev|gemeinde", re.IGNORECASE)
LONGEST_NAME = 80


@dataclass(frozen=True)
class FeatureNames:
    features: Features

    @cached_property
    def field(self) -> str:
        """The one that the user chose, or else one that names places; "" if the features go by their ids."""
        texts = [field.name() for field in self.features.fields if not field.isNumeric()]
        patterns = [_AREA_FIELD, _PLACE_FIELD] if self.features.kind == POLYGONS else [_PLACE_FIELD]
        guesses = (name for pattern in patterns for name in texts if pattern.fullmatch(name))
        return self.features.source.label_field or next(guesses, "")

    @cached_property
    def _cells(self) -> list[object]:
        return self.features.column(self.field)

    @cached_property
    def _times(self) -> Counter[str]:
        return Counter(map(str, self._cells))

    def of(self, row: int) -> str:
        name = as_text(self._cells[row])[:LONGEST_NAME] if self.field else ""
        return name or f"id {self.features.ids[row]}"

    def exactly(self, row: int) -> str:
        """With the id, where other features have the same name."""
        is_shared = self.field and self._cells[row] and self._times[str(self._cells[row])] > 1
        return f"{self.of(row)} (id {self.features.ids[row]})" if is_shared else self.of(row)

    def of_all(self, rows: list[int]) -> list[str]:
        return list(map(self.of, rows)) if self.field else [f"id {fid}" for fid in self.features.ids[rows].tolist()]

    def first(self, rows: Iterable[int], most: int) -> list[str]:
        """The first different names among these rows."""
        found: dict[str, None] = {}
        for row in islice(rows, 100 * most):
            found[self.of(row)] = None
            if len(found) == most:
                break
        return list(found)
