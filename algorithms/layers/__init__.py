"""Between QGIS layers and arrays."""
