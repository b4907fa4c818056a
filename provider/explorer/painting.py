"""What the panel's charts and table share. Their colours suit light and dark themes."""

from __future__ import annotations

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPen
from qgis.PyQt.QtWidgets import QWidget

CUT_COLOUR = QColor("#e8590c")


class Chart(QWidget):
    """A subclass draws in `draw`, and measures in lines of text, so that it scales with the font."""

    @property
    def line(self) -> float:
        return float(self.fontMetrics().height())

    @property
    def is_dark(self) -> bool:
        return self.palette().base().color().lightnessF() < 0.5

    def ink(self, opacity: float = 1.0) -> QColor:
        """QGIS's dark themes leave the palette's text black."""
        return faded(QColor("white" if self.is_dark else "black"), opacity)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(self.palette().highlight().color() if self.hasFocus() else self.ink(0.2), 1))
            painter.setBrush(self.palette().base())
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            self.draw(painter)


def place_of(event: QMouseEvent) -> QPointF:
    return QPointF(event.pos())


def faded(colour: QColor, opacity: float) -> QColor:
    colour = QColor(colour)
    colour.setAlphaF(opacity)
    return colour


def pen(colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_badge(painter: QPainter, box: QRectF, colour: QColor, text: str, radius: float = 3.0) -> None:
    """A patch of colour, with the text in black or white if it fits."""
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)
    if painter.fontMetrics().horizontalAdvance(text) <= box.width():
        is_light = 0.299 * colour.redF() + 0.587 * colour.greenF() + 0.114 * colour.blueF() > 0.55
        painter.setPen(QColor("black" if is_light else "white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()
