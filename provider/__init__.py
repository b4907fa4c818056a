"""What QGIS loads: the plugin and its list of tools."""
