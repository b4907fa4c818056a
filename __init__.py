"""Spatial Clustering: the QGIS entry point. Scripts without QGIS import `spatial_clustering.core`."""


def classFactory(iface: object) -> object:
    from .provider.plugin import Plugin

    return Plugin(iface)
