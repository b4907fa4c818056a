"""The top of the tree, with a cut to drag and branches to click."""

from __future__ import annotations

from html import escape

import numpy as np
from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath
from qgis.PyQt.QtWidgets import QApplication

from ...algorithms.pipeline.exploring import Cut
from ...core.arrays import Ints
from ...core.wording import counted, figure
from .painting import CUT_COLOUR, Chart, draw_badge, pen, place_of
from .tree_layout import TreeLayout

# In pixels: how near the pointer must be to a line.
REACH = 6.0
# The yellow in which QGIS draws a selection, toned down for a light theme and for a dark one.
SELECTED = (QColor("#ffec80"), QColor("#6e6620"))
ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class Dendrogram(Chart):
    dragged = pyqtSignal(int)  # to this number of clusters
    released = pyqtSignal()
    picked = pyqtSignal(list, bool)  # the nodes to select, and whether they add to the selection

    def __init__(self, tree: TreeLayout, cut: Cut, selected: Ints) -> None:
        super().__init__()
        self.tree, self.cut, self.selected = tree, cut, selected
        self.is_dragging = False
        self._pressed: QPointF | None = None
        self._current: int | None = None  # the node under the pointer, or the one that the keys have reached
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(int(8 * self.line))
        self.setAccessibleName("Dendrogram")
        self.setAccessibleDescription("Up and Down move the cut. Left and Right select a cluster on the map.")

    def show_cut(self, tree: TreeLayout, cut: Cut, selected: Ints) -> None:
        self._current = self._current if tree is self.tree else None
        self.tree, self.cut, self.selected = tree, cut, selected
        self.update()

    def point(self, x: float, y: float) -> QPointF:
        """The pixel of a place in the layout. Below 0 lies the band of clusters."""
        plot = self._plot()
        return QPointF(plot.left() + x * plot.width(), plot.bottom() - y * plot.height())

    def band(self, node: int) -> QRectF:
        left, right = (self.point(edges[node], 0) for edges in (self.tree.lefts, self.tree.rights))
        gap = min(0.75, (right.x() - left.x()) / 6)
        return QRectF(left + QPointF(gap, 1), right + QPointF(-gap, 1.3 * self.line))

    def draw(self, painter: QPainter) -> None:
        tree, colours = self.tree, self.cut.result.legend.colours
        painter.strokePath(self._selected_paths(), pen(SELECTED[self.is_dark], 7))
        level = self.point(0, tree.level_of(self.cut.result.count)).y()
        for label, node in self._drawn_clusters():
            draw_badge(painter, self.band(node), QColor(colours[label]), str(label + 1), 2)
        for node in tree.nodes:
            self._draw_node(painter, node, level)
        for tip in tree.tips[self.selected[tree.tips] > 0].tolist():
            band, share = self.band(tip), self.selected[tip] / tree.cuts.sizes[tip]
            painter.fillRect(QRectF(band.left(), band.bottom() + 2, max(3, band.width() * share), 4), self.ink())
        if self._current is not None:
            painter.setPen(pen(self.ink(), 1.5))
            painter.drawRoundedRect(self.band(self._current), 2, 2)
        self._draw_cut(painter, level)

    def _draw_node(self, painter: QPainter, node: int, level: float) -> None:
        """Above the cut in grey, and below it in the cluster's colour."""
        cuts, nodes = self.tree.cuts, self.cut.nodes
        stem, *bar = self._lines(node)
        boldness = 1.2 if node == self._current else 0.0
        painter.setPen(pen(self.ink(0.55), 1.3 + boldness))
        if node <= cuts.split(len(nodes)):
            if stem.y2() < level:
                painter.drawLine(QLineF(stem.x1(), level, stem.x2(), stem.y2()))
                stem = QLineF(stem.p1(), QPointF(stem.x1(), level))
            colour = QColor(self.cut.result.legend.colours[self._cluster_of(node)])
            if self.is_dark == (colour.lightnessF() < 0.45):  # a thin line needs more contrast than an area
                colour = colour.lighter(135) if self.is_dark else colour.darker(112)
            painter.setPen(pen(colour, (2.0 if len(self.tree.tips) <= 60 else 1.2) + boldness))
        painter.drawLines([stem, *bar])

    def _draw_cut(self, painter: QPainter, level: float) -> None:
        plot = self._plot()
        painter.setPen(pen(CUT_COLOUR, 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(plot.left(), level, plot.right() + self.line, level))
        handle = QRectF(plot.right() + 4, level - 0.6 * self.line, self.width() - plot.right() - 9, 1.2 * self.line)
        draw_badge(painter, handle, CUT_COLOUR, f"{self.cut.result.count:,}", 0.6 * self.line)

    def _plot(self) -> QRectF:
        handle = self.fontMetrics().horizontalAdvance(f"{max(self.tree.span, 99):,}") + 1.6 * self.line
        return QRectF(self.rect()).adjusted(8, 0.6 * self.line, -handle, -1.3 * self.line - 10)

    def _lines(self, node: int) -> list[QLineF]:
        """The stem above a node and, for a fork, its bar."""
        tree = self.tree
        lines = [QLineF(self.point(tree.xs[node], tree.ys[node]), self.point(tree.xs[node], tree.top_of(node)))]
        if node > tree.cuts.split(tree.span):
            ends = tree.xs[tree.cuts.crown.children[node - tree.cuts.most]]
            lines.append(QLineF(*(self.point(x, tree.ys[node]) for x in ends)))
        return lines

    def _selected_paths(self) -> QPainterPath:
        """From each tip with a selected feature up to the root."""
        tree, path = self.tree, QPainterPath()
        for node in (node for node in tree.nodes if self.selected[node]):
            path.moveTo(self.point(tree.xs[node], tree.ys[node]))
            for x in tree.xs[[node, tree.cuts.crown.parents[node]]]:
                path.lineTo(self.point(x, tree.top_of(node)))
        return path

    def _cluster_of(self, node: int) -> int:
        starts = self.tree.cuts.starts
        return int(np.where(starts[self.cut.nodes] <= starts[node], starts[self.cut.nodes], -1).argmax())

    def _drawn_clusters(self) -> list[tuple[int, int]]:
        """Their labels and nodes, from left to right."""
        xs = self.tree.xs[self.cut.nodes]
        labels = np.argsort(xs)[: np.count_nonzero(~np.isnan(xs))]
        return list(zip(labels.tolist(), self.cut.nodes[labels].tolist()))

    def _node_at(self, place: QPointF) -> int | None:
        if place.y() > self._plot().bottom():
            clusters = (node for _, node in self._drawn_clusters())
            return next((node for node in clusters if self.band(node).adjusted(-1, -1, 1, 9).contains(place)), None)
        distance, node = min((_distance(place, line), node) for node in self.tree.nodes for line in self._lines(node))
        return node if distance <= REACH else None

    def _describe(self, node: int) -> str:
        result, cuts = self.cut.result, self.tree.cuts
        lines = [counted(int(cuts.sizes[node]), result.study.features.kind)]
        if node in self.cut.nodes:
            lines.insert(0, f"<b>{self._cluster_of(node) + 1}</b> {escape(result.names[self._cluster_of(node)])}")
        if node >= cuts.most:
            lines.append(f"Its two sides merged at a height of {figure(cuts.crown.heights[node - cuts.most])}")
        return f"<p style='white-space:pre'>{'<br>'.join(lines)}</p>"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = place_of(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place, plot = place_of(event), self._plot()
        if self._pressed is None:
            self._hover(place)
            return
        self.is_dragging |= (place - self._pressed).manhattanLength() >= QApplication.startDragDistance() / 2
        if self.is_dragging:
            self._current = None
            self.dragged.emit(self.tree.count_at((plot.bottom() - place.y()) / plot.height()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self.mouseMoveEvent(event)
        place, was_dragging = place_of(event), self.is_dragging
        self._pressed, self.is_dragging = None, False
        if was_dragging:
            self.released.emit()
        elif (node := self._node_at(place)) is not None or not self._is_on_cut(place):
            self.picked.emit([] if node is None else [node], bool(event.modifiers() & ADDING))

    def _is_on_cut(self, place: QPointF) -> bool:
        return abs(place.y() - self.point(0, self.tree.level_of(self.cut.result.count)).y()) <= 0.6 * self.line

    def _hover(self, place: QPointF) -> None:
        node, cursors = self._node_at(place), Qt.CursorShape
        idle_cursor = cursors.SizeVerCursor if self._is_on_cut(place) else cursors.ArrowCursor
        self.setCursor(idle_cursor if node is None else cursors.PointingHandCursor)
        self.setToolTip("Drag up or down to move the cut" if node is None else self._describe(node))
        if node != self._current:
            self._current = node
            self.update()

    def leaveEvent(self, event: object) -> None:
        self._current = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, keys = event.key(), Qt.Key
        if key in (keys.Key_Up, keys.Key_Down):
            self.dragged.emit(self.cut.result.count + (1 if key == keys.Key_Down else -1))
        elif key in (keys.Key_Left, keys.Key_Right):
            nodes = [node for _, node in self._drawn_clusters()][:: 1 if key == keys.Key_Right else -1]
            self._current = nodes[(nodes.index(self._current) + 1) % len(nodes) if self._current in nodes else 0]
            self.picked.emit([self._current], bool(event.modifiers() & ADDING))
        elif key == keys.Key_Escape:
            self._current = None
            self.picked.emit([], False)
        else:
            super().keyPressEvent(event)


def _distance(place: QPointF, line: QLineF) -> float:
    """To a line that is level or upright."""
    box = QRectF(line.p1(), line.p2()).normalized()
    return max(box.left() - place.x(), place.x() - box.right(), box.top() - place.y(), place.y() - box.bottom())
