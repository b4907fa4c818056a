"""A row for each cluster: its number and colour, its name to edit, its size and its mean in each field."""

from __future__ import annotations

from html import escape
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRectF,
    QSize,
    Qt,
    pyqtSignal,
)
from qgis.PyQt.QtGui import QColor, QPainter
from qgis.PyQt.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from ...algorithms.pipeline.exploring import Cut
from ...core.arrays import Ints
from ...core.naming import NOTABLE, STRIKING, level
from ...core.profiles import FieldProfile
from ...core.wording import figure
from .painting import draw_badge, faded

NUMBER, NAME, SIZE, FIRST_FIELD = range(4)
HIGH, LOW = QColor("#e08214"), QColor("#8073ac")  # as in the report
Role = Qt.ItemDataRole


class ProfileModel(QAbstractTableModel):
    renamed = pyqtSignal(int, str)  # a node, and its new name

    def __init__(self, cut: Cut) -> None:
        super().__init__()
        self.cut = cut

    def show_cut(self, cut: Cut) -> None:
        """A new name leaves the rows in place, so that the keyboard keeps its place too."""
        if np.array_equal(cut.nodes, self.cut.nodes):
            self.cut = cut
            self.dataChanged.emit(self.index(0, NAME), self.index(self.rowCount() - 1, NAME))
        else:
            self.beginResetModel()
            self.cut = cut
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return self.cut.result.count

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return FIRST_FIELD + len(self.cut.result.study.table.variables)

    def flags(self, index: QModelIndex) -> Any:
        usual = super().flags(index)
        return usual | Qt.ItemFlag.ItemIsEditable if index.column() == NAME else usual

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        study = self.cut.result.study
        if orientation != Qt.Orientation.Horizontal or role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        title = ["", "Name", f"{study.features.kind.capitalize()}s", *study.titles][section]
        return title if role == Role.DisplayRole else _tip(title)

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        result, label, column = self.cut.result, index.row(), index.column()
        if role == Role.TextAlignmentRole and column >= SIZE:
            return int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if column >= FIRST_FIELD:
            return _profile_cell(result.profiles[column - FIRST_FIELD], label, role)
        if role in (Role.DisplayRole, Role.EditRole):
            return (str(label + 1), result.names[label], f"{result.sizes[label]:,}")[column]
        if role == Role.ToolTipRole and column == NAME:
            return _tip(f"{result.names[label]}\nDouble-click or press F2 to rename")
        return None

    def setData(self, index: QModelIndex, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index):
            self.renamed.emit(int(self.cut.nodes[index.row()]), str(value))
        return True


def _profile_cell(profile: FieldProfile, label: int, role: int) -> Any:
    categories, marked, deviation = profile.variable.categories, profile.marked[label], profile.deviations[label]

    def written(value: float) -> str:
        return f"{categories[marked]} {value:.0%}" if categories else figure(value, profile.spread)

    if role == Role.DisplayRole:
        return written(profile.means[label, marked])
    if role == Role.BackgroundRole and abs(deviation) >= NOTABLE:
        return faded(HIGH if deviation > 0 else LOW, 0.45 * min(abs(deviation) / STRIKING, 1.0))
    if role == Role.ToolTipRole:
        word = level(deviation).capitalize() if abs(deviation) >= NOTABLE else "Near average"
        return _tip(f"{word}. Overall: {written(profile.overall[marked])}")
    return None


def _tip(text: str) -> str:
    """Qt would take a user's text for HTML."""
    return f"<p style='white-space:pre'>{escape(text)}</p>"


class _BadgeDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, QModelIndex())
        colour = QColor(index.model().cut.result.legend.colours[index.row()])
        draw_badge(painter, QRectF(option.rect).adjusted(3, 2, -3, -2), colour, index.data())


class ProfileTable(QTableView):
    picked = pyqtSignal(list, bool)  # as the dendrogram's

    def __init__(self, cut: Cut) -> None:
        super().__init__()
        self.profiles = ProfileModel(cut)
        self.profiles.setParent(self)
        self.setModel(self.profiles)
        self.setItemDelegateForColumn(NUMBER, _BadgeDelegate(self))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAccessibleName("Profiles of the clusters")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(int(1.45 * self.fontMetrics().height()))
        self.setMinimumHeight(5 * self.verticalHeader().defaultSectionSize())
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.doubleClicked.connect(self._rename)
        # Not on every change of the selected rows, which also follow the map.
        self.clicked.connect(self._pick)

    def sizeHint(self) -> QSize:
        """The panel scrolls as soon as it cannot give each part the size that it asks for."""
        return self.minimumSize()

    def show_cut(self, cut: Cut, selected: Ints) -> None:
        """A row is marked if any of its features is selected on the map."""
        if cut is not self.profiles.cut:
            self.profiles.show_cut(cut)
            self._fit_columns()
        rows, marked = np.flatnonzero(selected[cut.nodes]), QItemSelection()
        if rows.tolist() == self._marked_rows():
            return
        for run in filter(len, np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)):
            last = self.profiles.index(int(run[-1]), self.profiles.columnCount() - 1)
            marked.select(self.profiles.index(int(run[0]), 0), last)
        self.selectionModel().select(marked, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if len(rows):
            self.scrollTo(self.profiles.index(int(rows[0]), max(self.columnAt(0), 0)))

    def _marked_rows(self) -> list[int]:
        return sorted({row for run in self.selectionModel().selection() for row in range(run.top(), run.bottom() + 1)})

    def _pick(self) -> None:
        self.picked.emit(self.profiles.cut.nodes[self._marked_rows()].tolist(), False)

    def _rename(self, index: QModelIndex) -> None:
        if index.isValid():
            self.setCurrentIndex(index.siblingAtColumn(NAME))
            self.edit(self.currentIndex())

    def keyPressEvent(self, event: Any) -> None:
        if self.state() == QAbstractItemView.State.EditingState:  # the editor passes Enter on
            return
        if event.key() == Qt.Key.Key_F2:
            self._rename(self.currentIndex())
            return
        before = self.selectionModel().selection()
        if event.key() == Qt.Key.Key_Escape:
            self.clearSelection()
        else:
            super().keyPressEvent(event)
        if self.selectionModel().selection() != before:
            self._pick()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """The name gets the room that the other columns leave, but enough to be read."""
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        self.setColumnWidth(NUMBER, metrics.horizontalAdvance(str(max(self.profiles.rowCount(), 99))) + line)
        for column in range(SIZE, self.profiles.columnCount()):
            title = min(self.horizontalHeader().sectionSizeHint(column), 6 * line)
            self.setColumnWidth(column, max(title, self.sizeHintForColumn(column) + line // 2))
        others = self.horizontalHeader().length() - self.columnWidth(NAME)
        self.setColumnWidth(NAME, max(self.viewport().width() - others, 11 * line))
