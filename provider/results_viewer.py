"""Names our reports for their runs in Processing's Results Viewer, which would call each one "Report"."""

from __future__ import annotations

import re
from html import unescape
from pathlib import Path

from processing.core.ProcessingResults import resultsList
from qgis.PyQt.QtCore import QObject

_OUR_TITLE = re.compile(r'<meta name="generator" content="Spatial Clustering">\s*<title>([^<]*)</title>')
_HEAD_LENGTH = 4096


class ReportNamer(QObject):
    """Works until it is deleted."""

    def __init__(self) -> None:
        super().__init__()
        resultsList.resultAdded.connect(self._rename_latest)

    def _rename_latest(self) -> None:
        latest = resultsList.getResults()[-1]
        if (title := _title_of(Path(str(latest.filename)))) and title != latest.name:
            latest.name = title
            resultsList.resultAdded.emit()  # the viewer fills its list again


def _title_of(path: Path) -> str:
    """Empty for anything but a report of ours."""
    try:
        with path.open(encoding="utf-8", errors="replace") as page:
            found = _OUR_TITLE.search(page.read(_HEAD_LENGTH))
    except OSError:
        return ""
    return unescape(found[1]).replace("<", "&lt;") if found else ""  # the viewer shows the name as HTML too
