"""The kinds of parameter that hold plain values. Each knows how to declare itself to QGIS and how to read its value."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameters,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Definition
from qgis.PyQt.QtCore import QLocale

from ...core.errors import ClusteringError
from ..compat import parameter_as_fields

Value = TypeVar("Value")
Given = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Parameter(Generic[Value]):
    name: str
    label: str
    help: str
    advanced: bool = False
    default: Any = None

    def declare(self) -> Definition:
        definition = self._definition()
        definition.setHelp(self.help)
        if self.advanced:
            definition.setFlags(definition.flags() | Definition.Flag.FlagAdvanced)
        return definition

    def as_code(self, value: Value) -> str:
        """The value as a script would give it, with the comma; "" if it is not set."""
        return "" if value in ("", [], None) or value != value else f"{value!r},"  # an unset number is NaN

    def _definition(self) -> Definition:
        raise NotImplementedError

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> Value:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Choice(Parameter[str]):
    """QGIS holds the position in the list; we read the key. Without a default, the first is."""

    options: dict[str, str] = field(default_factory=dict)
    is_optional: bool = False  # as a parameter must be that older models lack

    def __post_init__(self) -> None:
        object.__setattr__(self, "default", self.default or next(iter(self.options)))

    def _definition(self) -> Definition:
        position = list(self.options).index(self.default)
        return QgsProcessingParameterEnum(
            self.name, self.label, list(self.options.values()), False, position, self.is_optional
        )

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> str:
        return list(self.options)[QgsProcessingParameters.parameterAsEnum(definition, given, context)]

    def as_code(self, value: str) -> str:
        return f"{list(self.options).index(value)},  # {self.options[value]}"


@dataclass(frozen=True, eq=False)
class Choices(Parameter[list[str]]):
    options: dict[str, str] = field(default_factory=dict)

    def _definition(self) -> Definition:
        ticked = [list(self.options).index(key) for key in self.default]
        return QgsProcessingParameterEnum(self.name, self.label, list(self.options.values()), True, ticked)

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> list[str]:
        keys = list(self.options)
        return [keys[index] for index in QgsProcessingParameters.parameterAsEnums(definition, given, context)]

    def as_code(self, value: list[str]) -> str:
        return f"{[list(self.options).index(key) for key in value]},"


@dataclass(frozen=True, eq=False)
class Integer(Parameter[int]):
    least: int = 0
    most: int = 2**31 - 1

    def _definition(self) -> Definition:
        kind = QgsProcessingParameterNumber.Type.Integer
        return QgsProcessingParameterNumber(self.name, self.label, kind, self.default, False, self.least, self.most)

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> int:
        value = QgsProcessingParameters.parameterAsInt(definition, given, context)
        _check_range(self.label, value, self.least, self.most)
        return value


@dataclass(frozen=True, eq=False)
class Number(Parameter[float]):
    """Without a default it is optional, and reads as NaN when it is not set."""

    least: float = 0.0
    most: float = 1e15
    is_optional: bool = False  # with a default too, as a parameter must be that older models lack

    def _definition(self) -> Definition:
        kind, optional = QgsProcessingParameterNumber.Type.Double, self.is_optional or self.default is None
        return QgsProcessingParameterNumber(self.name, self.label, kind, self.default, optional, self.least, self.most)

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> float:
        text = QgsProcessingParameters.parameterAsString(definition, given, context)
        if not text:
            return float("nan") if self.default is None else self.default
        if "," in text or not QLocale.c().toDouble(text)[1]:  # QGIS would take the default, or 0
            raise ClusteringError(f"“{self.label}” must be a number with a decimal point, not “{text}”.")
        value = QgsProcessingParameters.parameterAsDouble(definition, given, context)
        _check_range(self.label, value, self.least, self.most)
        return value


class Flag(Parameter[bool]):
    def _definition(self) -> Definition:
        return QgsProcessingParameterBoolean(self.name, self.label, self.default)

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> bool:
        return QgsProcessingParameters.parameterAsBoolean(definition, given, context)


class Text(Parameter[str]):
    def _definition(self) -> Definition:
        return QgsProcessingParameterString(self.name, self.label, self.default, optional=self.default is None)

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> str:
        return QgsProcessingParameters.parameterAsString(definition, given, context)


@dataclass(frozen=True, eq=False)
class Field(Text):
    """A field of the input layer, of any type."""

    optional: bool = True

    def _definition(self) -> Definition:
        return QgsProcessingParameterField(
            self.name, self.label, parentLayerParameterName="INPUT", optional=self.optional
        )


@dataclass(frozen=True, eq=False)
class Fields(Parameter[list[str]]):
    optional: bool = False

    def _definition(self) -> Definition:
        return QgsProcessingParameterField(
            self.name, self.label, parentLayerParameterName="INPUT", allowMultiple=True, optional=self.optional
        )

    def read(self, definition: Definition, given: Given, context: QgsProcessingContext) -> list[str]:
        return [name for name in parameter_as_fields(definition, given, context) if name]


@dataclass(frozen=True, eq=False)
class File(Text):
    file_filter: str = ""
    optional: bool = True

    def _definition(self) -> Definition:
        return QgsProcessingParameterFile(self.name, self.label, optional=self.optional, fileFilter=self.file_filter)


@dataclass(frozen=True)
class Result:
    """A number or a text that a later step of a model can use."""

    name: str
    label: str
    is_text: bool = False

    def declare(self) -> QgsProcessingOutputDefinition:
        return (QgsProcessingOutputString if self.is_text else QgsProcessingOutputNumber)(self.name, self.label)


def _check_range(label: str, value: float, least: float, most: float) -> None:
    # QGIS does not check a value that comes from an expression or an earlier step of a model.
    if not least <= value <= most:
        raise ClusteringError(f"“{label}” must lie between {least:g} and {most:g}, not {value:g}.")
