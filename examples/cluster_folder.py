"""Clusters every GeoPackage, shapefile and GeoJSON file in a folder into connected regions.

Example: python cluster_folder.py districts results --fields income age --clusters 6
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from qgis.core import QgsProcessingException

from spatial_clustering.provider.standalone import qgis_running


def cluster_folder(source: Path, target: Path, fields: list[str], clusters: int) -> int:
    """Returns the number of layers that failed. One bad layer does not stop the rest."""
    import processing

    target.mkdir(parents=True, exist_ok=True)
    failures = 0
    for path in sorted(source.iterdir()):
        if path.suffix.lower() not in (".gpkg", ".shp", ".geojson"):
            continue
        name = f"{path.stem}_{path.suffix[1:]}_regions"
        parameters = {
            "INPUT": str(path),
            "FIELDS": fields,
            "CLUSTERS": clusters,
            "OUTPUT": str(target / f"{name}.gpkg"),
            "OUTPUT_REPORT": str(target / f"{name}.html"),
        }
        try:
            result = processing.run("spatialclustering:spatialhierarchical", parameters)
        except QgsProcessingException as error:
            print(f"{path.name}: {error}", file=sys.stderr)
            failures += 1
        else:
            print(f"{path.name}: {result['CLUSTER_COUNT']} regions explain {result['EXPLAINED']:.1%}")
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--fields", nargs="+", required=True)
    parser.add_argument("--clusters", type=int, default=0, help="0 chooses the number for each layer")
    options = parser.parse_args()
    with qgis_running():
        failed = cluster_folder(options.source.resolve(), options.target.resolve(), options.fields, options.clusters)
    sys.exit(1 if failed else 0)
