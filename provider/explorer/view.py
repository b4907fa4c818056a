"""One open hierarchy: its charts and table, kept in step with each other and with the map."""

from __future__ import annotations

import numpy as np
from qgis.core import Qgis, QgsVectorLayer
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSlider,
    QSpinBox,
    QSplitter,
    QStyle,
    QVBoxLayout,
    QWidget,
)

from ...algorithms.pipeline.exploring import MOST_SPLITS, Exploration
from ...core.wording import counted, listed, plural
from .dendrogram import Dendrogram
from .fit_chart import FitChart
from .preview import Preview
from .profile_table import ProfileTable
from .tree_layout import TreeLayout

# How many cuts the charts and the slider cover. They take the first that leaves room beyond the present cut.
SPANS = (30, 60, 120, 250, 500, MOST_SPLITS + 1)
HINT = "Drag the cut. Click a branch or a row to select it. Double-click a name to change it."


def plain_label(text: str = "") -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


class TreeView(QWidget):
    used = pyqtSignal()  # the user has done something that shows on the layer

    def __init__(self, layer: QgsVectorLayer, exploration: Exploration, count: int) -> None:
        super().__init__()
        self.layer, self.exploration, self.cut = layer, exploration, exploration.cut(count)
        self._selected = exploration.count_under(layer.selectedFeatureIds())
        self._tree = TreeLayout(exploration.cuts, self._span_for(count))
        self._preview = Preview(layer)
        # A drag sends counts faster than a large layer can be cut, so only the latest is used.
        self._pending = QTimer(self, singleShot=True, timeout=self._follow_count)

        self.dendrogram = Dendrogram(self._tree, self.cut, self._selected)
        self.fit_chart = FitChart(exploration.cuts.fewest, exploration.explained)
        self.slider = QSlider(Qt.Orientation.Horizontal, pageStep=5, accessibleName="Number of clusters")
        self.count = QSpinBox(keyboardTracking=False, accessibleName="Number of clusters")
        self.count.setRange(exploration.cuts.fewest, exploration.cuts.most)
        self.count.setValue(count)
        self.headline, self.status, self.table = plain_label(), plain_label(), ProfileTable(self.cut)
        self.keep_button = QPushButton("&Keep this cut")
        self.keep_button.setToolTip("Run “Cut a saved tree”: a new layer and report, with these names and colours")
        self._arrange()

        self.count.valueChanged.connect(lambda: self._pending.start())
        for chosen in (self.slider.valueChanged, self.dendrogram.dragged, self.fit_chart.dragged):
            chosen.connect(self.count.setValue)
        for released in (self.slider.sliderReleased, self.dendrogram.released, self.fit_chart.released):
            released.connect(self._pending.start)
        self.dendrogram.picked.connect(self._select)
        self.table.picked.connect(self._select)
        self.table.profiles.renamed.connect(self._rename)
        layer.selectionChanged.connect(self._follow_selection)
        self._preview.show(exploration.style(self.cut).renderer)
        self._refresh()

    def end(self) -> None:
        """Lets go of the layer, and gives it its own style back."""
        self._pending.stop()
        self.blockSignals(True)
        self.table.profiles.blockSignals(True)  # a name that is being typed is committed when the table goes
        self.count.blockSignals(True)
        self.layer.selectionChanged.disconnect(self._follow_selection)
        self._preview.end()

    def settle(self) -> None:
        """Take a number that has been typed but not entered."""
        self.count.interpretText()
        self._follow_count()

    def _arrange(self) -> None:
        font = self.headline.font()
        font.setBold(True)
        self.headline.setFont(font)
        self.headline.setWordWrap(False)
        self.headline.setMinimumWidth(1)
        charts, top, track, bottom = QWidget(), QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        # The slider's handle stands under the chart's mark.
        (left, right), handle = self.fit_chart.margins(), self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
        track.setContentsMargins(left - handle // 2, 0, max(right - handle // 2, 0), 0)
        track.addWidget(self.slider)
        top.addWidget(self.count)
        top.addWidget(self.headline, 1)
        upper = QVBoxLayout(charts)
        upper.addLayout(top)
        upper.addWidget(self.dendrogram, 1)
        upper.addWidget(self.fit_chart)
        upper.addLayout(track)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(charts)
        splitter.addWidget(self.table)
        splitter.setSizes([6000, 4000])  # only their ratio counts
        self.status.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)  # so that the charts stay still
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        bottom.addWidget(self.status, 1)
        bottom.addWidget(self.keep_button)
        whole = QVBoxLayout(self)
        whole.addWidget(splitter, 1)
        whole.addLayout(bottom)
        for layout in (upper, whole):
            layout.setContentsMargins(0, 0, 0, 0)
        order = (self.count, self.dendrogram, self.slider, self.table, self.keep_button)
        for before, after in zip(order, order[1:]):
            self.setTabOrder(before, after)

    def _span_for(self, count: int) -> int:
        cuts = self.exploration.cuts
        span = next((span for span in SPANS if count - cuts.fewest < 0.85 * span), SPANS[-1])
        return min(cuts.fewest + span - 1, cuts.most)

    def _follow_count(self) -> None:
        count = self.count.value()
        is_held = self.slider.isSliderDown() or self.dendrogram.is_dragging or self.fit_chart.is_dragging
        if self._span_for(count) != self._tree.span and (not is_held or count > self._tree.span):
            self._tree = TreeLayout(self.exploration.cuts, self._span_for(count))
        if count != self.cut.result.count:
            self._cut_again()
        self._refresh()

    def _rename(self, node: int, name: str) -> None:
        self.exploration.rename(node, name)
        self._cut_again()
        self._refresh()

    def _cut_again(self) -> None:
        self.cut = self.exploration.cut(self.count.value())
        self._preview.show(self.exploration.style(self.cut).renderer)
        self.used.emit()

    def _select(self, nodes: list[int], adds: bool) -> None:
        behaviour = Qgis.SelectBehavior.AddToSelection if adds else Qgis.SelectBehavior.SetSelection
        self.layer.selectByIds(self.exploration.ids_under(nodes), behaviour)
        self.used.emit()

    def _follow_selection(self) -> None:
        self._selected = self.exploration.count_under(self.layer.selectedFeatureIds())
        self._refresh()

    def _refresh(self) -> None:
        count, fewest, span = self.cut.result.count, self.exploration.cuts.fewest, self._tree.span
        self.slider.blockSignals(True)
        self.slider.setRange(fewest, span)
        self.slider.setValue(self.count.value())
        self.slider.blockSignals(False)
        self.dendrogram.show_cut(self._tree, self.cut, self._selected)
        self.fit_chart.show_cut(span, count)
        self.table.show_cut(self.cut, self._selected)
        noun = self.cut.result.noun
        subject = f"{noun} explains" if count == 1 else f"{plural(noun)} explain"
        self.headline.setText(f"{subject} {self.exploration.explained[count - fewest]:.1%} of the variance")
        self.status.setText(self._selection_text() or self._limit_text() or HINT)

    def _selection_text(self) -> str:
        counts = self._selected[self.cut.nodes]
        labels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        if not labels:
            return ""
        result = self.cut.result
        selected = f"{counted(int(counts.sum()), result.study.features.kind)} selected"
        if len(labels) == 1:
            return f"{selected}, in {result.noun} {result.legend.title(labels[0])}."
        shares = [f"{label + 1} ({counts[label]:,})" for label in labels]
        return f"{selected}, in {plural(result.noun)} {listed(shares, 4)}."

    def _limit_text(self) -> str:
        cuts, saved, count = self.exploration.cuts, self.exploration.saved, self.cut.result.count
        if count == cuts.most < saved.clusters:
            return f"The run made {counted(saved.clusters, self.cut.result.noun)}. For so many, use “Cut a saved tree”."
        if count == saved.clusters and saved.reason:
            return f"This cut is by number, and may differ from the run's: {saved.reason}."
        if cuts.fewest > 1 and (count == cuts.fewest or self._tree.hidden_parts):
            hidden = f" The tree leaves out {self._tree.hidden_parts:,} small ones." if self._tree.hidden_parts else ""
            return f"The map has {cuts.fewest:,} detached parts, which never join.{hidden}"
        return ""
