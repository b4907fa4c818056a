"""Long work on another thread, with a progress bar and a button to cancel it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QThread, pyqtSignal
from qgis.PyQt.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QWidget

from ...core.errors import ClusteringError


class _Worker(QThread):
    """Unlike a QgsTask it starts at once, so that it can always be waited for."""

    def __init__(self, work: Callable[[], Any], feedback: QgsProcessingFeedback, done: Callable[[Any], None]) -> None:
        super().__init__()
        self._work, self.feedback, self.done = work, feedback, done
        self.result: Any = None
        self.problem = ""

    def run(self) -> None:
        try:
            self.result = self._work()
        except (ClusteringError, QgsProcessingException) as error:
            self.problem = str(error).strip()
        except MemoryError:
            self.problem = "There is not enough free memory for this layer. Close other programs, and try again."
        except Exception as error:  # raised here, it would open a dialog on the wrong thread
            self.problem = f"Spatial Clustering has failed: {error!r}"


class JobBar(QWidget):
    """Runs one job at a time, and is visible while it does."""

    failed = pyqtSignal(str)
    cancelled = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._worker: _Worker | None = None
        self.progress, self.cancel_button = QProgressBar(), QPushButton("Cancel")
        self.cancel_button.clicked.connect(self._cancel)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.progress, 1)
        row.addWidget(self.cancel_button)
        self.hide()

    @property
    def is_busy(self) -> bool:
        return self._worker is not None

    def start(
        self, title: str, work: Callable[[], Any], feedback: QgsProcessingFeedback, done: Callable[[Any], None]
    ) -> None:
        """`done` gets the result on this thread, unless the job fails or is stopped."""
        self.stop()
        self.progress.setFormat(f"{title}: %p%")
        self.progress.setValue(0)
        feedback.progressChanged.connect(self._advance)
        self._worker = _Worker(work, feedback, done)
        self._worker.finished.connect(self._finish)
        self._worker.start()
        self.show()

    def stop(self) -> None:
        """Returns when the job no longer touches its layer, which may then be deleted."""
        if self._worker is not None:
            self._worker.feedback.cancel()
            self._take()

    def _take(self) -> Any:
        worker: Any = self._worker
        worker.wait()
        self._worker = None
        self.hide()
        return worker

    def _advance(self, percent: float) -> None:
        self.progress.setValue(int(percent))

    def _cancel(self) -> None:
        self.stop()
        self.cancelled.emit()

    def _finish(self) -> None:
        if self._worker is None or self._worker.isRunning():  # the signal is that of a job that was stopped
            return
        worker = self._take()
        if worker.problem:
            self.failed.emit(worker.problem)
        else:
            worker.done(worker.result)
