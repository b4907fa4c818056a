"""Symbols that suit a layer's geometry and its number of features."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import (
    QgsCentroidFillSymbolLayer,
    QgsExpression,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsSimpleFillSymbolLayer,
    QgsSymbol,
    QgsSymbolLayer,
)
from qgis.PyQt.QtGui import QColor

from ..layers.features import LINES, POINTS

# With more features than this, outlines would hide the colours.
CROWDED = 2000
LEFT_OUT_GREY = "#8c8c8c"


@dataclass(frozen=True)
class Symbols:
    kind: str
    count: int
    own_noun: str = ""

    @property
    def noun(self) -> str:
        return self.own_noun or self.kind

    @property
    def point_size(self) -> float:
        """In millimetres."""
        return 2.8 if self.count <= 500 else 2.0 if self.count <= CROWDED else 1.5 if self.count <= 50_000 else 0.7

    def plain(self, colour: str, outlined: bool = True) -> QgsSymbol:
        """Without `outlined`, nothing but the colour is drawn, as suits a layer that shades another."""
        edge = QColor(colour).darker(135).name() if self.count <= CROWDED else colour
        if self.kind == LINES:
            return self.line(colour, 0.8 if self.count <= CROWDED else 0.4)
        has_edge = outlined and (self.kind != POINTS or self.count <= CROWDED)
        look = {"color": colour, "outline_color": edge, "outline_style": "solid" if has_edge else "no"}
        if self.kind == POINTS:
            return QgsMarkerSymbol.createSimple({**look, "size": str(self.point_size), "outline_width": "0.15"})
        return QgsFillSymbol.createSimple({**look, "outline_width": "0.1" if self.count <= CROWDED else "0"})

    def ring(self) -> QgsSymbol:
        """A quiet point, beside which coloured ones stand out."""
        look = {"color": "white", "outline_color": LEFT_OUT_GREY, "outline_width": "0.15"}
        return QgsMarkerSymbol.createSimple({**look, "size": str(0.6 * self.point_size)})

    def left_out(self) -> QgsSymbol:
        look = {"color": LEFT_OUT_GREY, "outline_color": LEFT_OUT_GREY, "outline_width": "0.2"}
        if self.kind == LINES:
            return QgsLineSymbol.createSimple({"color": LEFT_OUT_GREY, "width": "0.3", "line_style": "dash"})
        if self.kind == POINTS:
            return QgsMarkerSymbol.createSimple({**look, "name": "cross2", "size": str(self.point_size)})
        hatched = QgsFillSymbol.createSimple({**look, "style": "diagonal_x"})
        hatched.insertSymbolLayer(0, QgsSimpleFillSymbolLayer.create({"color": "white", "outline_style": "no"}))
        return hatched

    @staticmethod
    def line(colour: str, width: float) -> QgsSymbol:
        return QgsLineSymbol.createSimple({"color": colour, "width": str(width), "capstyle": "round"})

    def star(self, flag_field: str) -> QgsSymbolLayer:
        """A symbol layer that draws a star on the features whose flag is 1."""
        # The size comes from the feature, so the legend, which has none, shows no star.
        marker = QgsMarkerSymbol.createSimple(
            {"name": "star", "size": "0", "color": "white", "outline_color": "black", "outline_width": "0.4"}
        )
        flagged = f"{QgsExpression.quotedColumnRef(flag_field)} = 1"
        star = marker.symbolLayer(0)
        star.setDataDefinedProperty(
            QgsSymbolLayer.Property.PropertySize, QgsProperty.fromExpression(f"({flagged}) * 6")
        )
        if self.kind == POINTS:
            layer = star.clone()
        elif self.kind == LINES:
            layer = QgsMarkerLineSymbolLayer.create({"placement": "centralpoint", "rotate": "0"})
            layer.setSubSymbol(marker)
        else:
            layer = QgsCentroidFillSymbolLayer.create({"point_on_surface": "1", "point_on_all_parts": "0"})
            layer.setSubSymbol(marker)
        layer.setDataDefinedProperty(QgsSymbolLayer.Property.PropertyLayerEnabled, QgsProperty.fromExpression(flagged))
        return layer


def class_border(sides_field: str) -> QgsSymbolLayer:
    """A heavy line along those sides of a cell for which the field, a number, has its bit set."""
    side = f"floor({QgsExpression.quotedColumnRef(sides_field)} / 2 ^ (@element - 1)) % 2 = 1"
    sides = f"array_filter(generate_series(1, num_points($geometry) - 1), {side})"
    line = "make_line(point_n($geometry, @element), point_n($geometry, @element + 1))"
    layer = QgsGeometryGeneratorSymbolLayer.create(
        {"geometryModifier": f"collect_geometries(array_foreach({sides}, {line}))", "SymbolType": "Line"}
    )
    layer.setSubSymbol(Symbols.line("#000000", 0.8))
    return layer


def mixed(colour: str, other: str, share: float) -> str:
    """The colour with a share of another mixed in."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]))
    return "#" + bytes(round(one + (two - one) * share) for one, two in pairs).hex()
