"""The panel in which a hierarchy is cut on the map. Start at `panel.py`."""
