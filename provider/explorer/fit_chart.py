"""The variance explained against the number of clusters. A click or a drag chooses the number."""

from __future__ import annotations

from math import ceil

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QMouseEvent, QPainter, QPolygonF

from ...core.arrays import Floats
from .painting import CUT_COLOUR, Chart, faded, pen, place_of

STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class FitChart(Chart):
    dragged = pyqtSignal(int)
    released = pyqtSignal()

    def __init__(self, fewest: int, explained: Floats) -> None:
        super().__init__()
        self._fewest, self._explained = fewest, explained
        self._span = self._count = fewest
        self.is_dragging = False
        self.setFixedHeight(int(6.2 * self.line))
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Variance explained against the number of clusters")

    def show_cut(self, span: int, count: int) -> None:
        self._span, self._count = span, count
        self.update()

    def point(self, count: int, share: float | None = None) -> QPointF:
        """The pixel of a number of clusters: on the curve, unless a share is given."""
        plot, share = self.plot(), self._share(count) if share is None else share
        x = (count - self._fewest) / max(self._span - self._fewest, 1)
        return QPointF(plot.left() + x * plot.width(), plot.bottom() - share / self._top() * plot.height())

    def plot(self) -> QRectF:
        left, right = self.margins()
        return QRectF(self.rect()).adjusted(left, 0.8 * self.line, -right, -1.4 * self.line)

    def margins(self) -> tuple[int, int]:
        return self.fontMetrics().horizontalAdvance("100%") + 12, int(self.line)

    def draw(self, painter: QPainter) -> None:
        self._draw_axes(painter)
        curve = [self.point(count) for count in range(self._fewest, self._span + 1)]
        floor = [self.point(count, 0.0) for count in (self._count, self._fewest)]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(CUT_COLOUR, 0.14))
        painter.drawPolygon(QPolygonF([*curve[: self._count - self._fewest + 1], *floor]))
        painter.setPen(pen(self.ink(0.75), 1.5))
        painter.drawPolyline(QPolygonF(curve))
        if len(curve) <= 60:
            painter.setPen(pen(self.ink(0.75), 3.5))
            painter.drawPoints(QPolygonF(curve))
        painter.setPen(pen(CUT_COLOUR, 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(floor[0], self.point(self._count)))
        painter.setPen(pen(CUT_COLOUR, 9))
        painter.drawPoint(self.point(self._count))

    def _draw_axes(self, painter: QPainter) -> None:
        plot, line, align = self.plot(), self.line, Qt.AlignmentFlag
        for share in (0.0, self._top() / 2, self._top()):
            y = self.point(self._fewest, share).y()
            painter.setPen(pen(self.ink(0.12), 1))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            painter.setPen(self.ink(0.65))
            box = QRectF(0, y - line / 2, plot.left() - 6, line)
            painter.drawText(box, align.AlignRight | align.AlignVCenter, f"{share:.0%}")
        room = self.fontMetrics().horizontalAdvance(f"{self._span:,}") + 1.5 * line
        step = next((step for step in STEPS if step * plot.width() >= room * (self._span - self._fewest)), STEPS[-1])
        for count in range(ceil(self._fewest / step) * step, self._span + 1, step):
            box = QRectF(self.point(count).x() - room / 2, plot.bottom() + 2, room, line)
            painter.drawText(box, align.AlignCenter, f"{count:,}")
        painter.drawText(plot.adjusted(0, 0, 0, -2), align.AlignRight | align.AlignBottom, "Variance explained")

    def _share(self, count: int) -> float:
        return float(self._explained[count - self._fewest])

    def _top(self) -> float:
        return min(max(ceil(10 * self._share(self._span)), 1) / 10, 1.0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.is_dragging = event.button() == Qt.MouseButton.LeftButton
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self.plot()
        x = min(max((place_of(event).x() - plot.left()) / plot.width(), 0.0), 1.0)
        count = self._fewest + round(x * (self._span - self._fewest))
        self.setToolTip(f"{count:,}: {self._share(count):.1%}")
        if self.is_dragging:
            self.dragged.emit(count)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self.is_dragging = False
        self.released.emit()
