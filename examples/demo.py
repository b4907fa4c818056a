"""Clusters Boston's census tracts into eight connected regions, and draws the map.

Usage: python demo.py OUTPUT_FOLDER
"""

from __future__ import annotations

import sys
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsMapRendererSequentialJob, QgsMapSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QSize

from spatial_clustering.provider.standalone import qgis_running


def draw(layers: list[QgsVectorLayer], path: Path, size: int = 900) -> None:
    """In the UTM zone of Boston, with the first layer on top."""
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:26719"))
    settings.setOutputSize(QSize(size, size))
    extent = settings.fullExtent()
    extent.scale(1.03)
    settings.setExtent(extent)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))


def main(folder: Path) -> None:
    import processing

    folder.mkdir(parents=True, exist_ok=True)
    result = processing.run(
        "spatialclustering:spatialhierarchical",
        {
            "INPUT": str(Path(__file__).with_name("boston_tracts.gpkg")),
            "FIELDS": ["CMEDV", "CRIM", "INDUS", "NOX", "RM", "AGE"],
            "CLUSTERS": 8,
            "LABEL_FIELD": "TOWN",
            "OUTPUT": str(folder / "clusters.gpkg"),
            "OUTPUT_DISTANCE": str(folder / "lexical_distance.gpkg"),
            "OUTPUT_REPORT": str(folder / "report.html"),
        },
    )
    draw([QgsVectorLayer(result["OUTPUT_DISTANCE"]), QgsVectorLayer(result["OUTPUT"])], folder / "map.png")
    print(f"{result['CLUSTER_COUNT']} regions explain {result['EXPLAINED']:.1%} of the variance.")
    print(f"In {folder}: map.png, report.html, clusters.gpkg and lexical_distance.gpkg.")


if __name__ == "__main__":
    with qgis_running():
        main(Path(sys.argv[1]).resolve())
