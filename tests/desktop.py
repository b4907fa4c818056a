"""A main window for the explorer, and a user's hands. Events go through the window, as a real mouse's do."""

import time

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QEvent, QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow, QWidget

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Desktop(QMainWindow):
    """As much of QGIS's interface as the plugin uses."""

    def __init__(self):
        super().__init__()
        self.active = None
        self.menu, self.toolbar = self.menuBar().addMenu("Plugins"), self.addToolBar("Plugins")
        self.setCentralWidget(QWidget())
        self.resize(1300, 900)
        self.show()
        QTest.qWaitForWindowActive(self)

    def mainWindow(self):
        return self

    def activeLayer(self):
        return self.active

    def setActiveLayer(self, layer):
        self.active = layer

    def addPluginToMenu(self, name, action):
        self.menu.addAction(action)

    def removePluginMenu(self, name, action):
        self.menu.removeAction(action)

    def addToolBarIcon(self, action):
        self.toolbar.addAction(action)

    def removeToolBarIcon(self, action):
        self.toolbar.removeAction(action)


def settle():
    for _ in range(3):
        QgsApplication.processEvents()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_for(panel):
    while panel.job.is_busy:
        time.sleep(0.005)
        QgsApplication.processEvents()
    settle()


def _send(action, widget, point, *buttons):
    point = widget.rect().center() if point is None else point if isinstance(point, QPoint) else point.toPoint()
    action(widget.window().windowHandle(), *buttons, widget.mapTo(widget.window(), point))


def click(widget, point=None, modifiers=PLAIN, then=settle):
    _send(QTest.mouseClick, widget, point, LEFT, modifiers)
    then()


def double_click(widget, point):
    _send(QTest.mouseDClick, widget, point, LEFT, PLAIN)
    settle()


def drag(widget, start, *points):
    """Yields at each point, with the button still down."""
    _send(QTest.mousePress, widget, start, LEFT, PLAIN)
    for point in points:
        _send(QTest.mouseMove, widget, point)
        settle()
        yield point
    _send(QTest.mouseRelease, widget, points[-1], LEFT, PLAIN)
    settle()


def press(*keys, modifiers=PLAIN):
    """Keys, or text to type, for whatever has the focus."""
    for key in keys:
        (QTest.keyClicks if isinstance(key, str) else QTest.keyClick)(QgsApplication.focusWidget(), key, modifiers)
        settle()
