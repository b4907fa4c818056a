"""Published results, through `processing.run`. The sources are in tests/data/README.md."""

import numpy as np
import pytest

from datasets import GUERRY_FIELDS, dataset
from layers import column, groups, sizes
from running import AVERAGE, COMPLETE, MANHATTAN, SINGLE, UNSCALED, WARD, cluster, reopen, run


@pytest.mark.parametrize(
    ("tool", "settings", "explained", "expected_sizes"),
    [
        ("spatialhierarchical", {"LINKAGE": WARD}, 0.461812, [27, 27, 21, 8, 1, 1]),
        ("spatialhierarchical", {"LINKAGE": COMPLETE}, 0.306119, [67, 11, 4, 1, 1, 1]),
        ("spatialhierarchical", {"LINKAGE": AVERAGE}, 0.246467, [80, 1, 1, 1, 1, 1]),
        ("spatialhierarchical", {"LINKAGE": SINGLE}, 0.236071, [80, 1, 1, 1, 1, 1]),
        ("hierarchical", {"LINKAGE": WARD}, 0.482044, [25, 17, 17, 13, 13]),
        ("hierarchical", {"LINKAGE": COMPLETE}, 0.423101, [39, 21, 11, 10, 4]),
        ("hierarchical", {"LINKAGE": AVERAGE}, 0.296838, [76, 5, 2, 1, 1]),
        ("hierarchical", {"LINKAGE": SINGLE}, 0.214771, [81, 1, 1, 1, 1]),
        ("hierarchical", {"LINKAGE": COMPLETE, "DISTANCE": MANHATTAN}, 0.412142, [34, 31, 13, 4, 3]),
        ("kmeans", {"STARTS": 1000}, 0.497772, [23, 18, 18, 16, 10]),
        ("pam", {"DISTANCE": MANHATTAN}, 0.414288, [26, 21, 18, 11, 9]),
    ],
)
def test_geoda_workbook(tool, settings, explained, expected_sizes):
    result = run(tool, dataset("guerry.gpkg"), GUERRY_FIELDS, CLUSTERS=len(expected_sizes), **settings)
    assert result["EXPLAINED"] == pytest.approx(explained, abs=1e-6)
    assert sizes(result["OUTPUT"]) == expected_sizes


@pytest.mark.parametrize(
    ("distance", "loss", "medoids"), [(MANHATTAN, 265.147, [10, 50, 55, 56, 85]), (0, 141.0951, [10, 25, 45, 54, 73])]
)
def test_guerry_medoids(distance, loss, medoids):
    output = cluster("pam", dataset("guerry.gpkg"), GUERRY_FIELDS, 5, DISTANCE=distance)
    assert sum(column(output, "LEX_DIST")) == pytest.approx(loss, abs=1e-3)
    assert (np.flatnonzero(column(output, "IS_MEDOID")) + 1).tolist() == medoids


def test_diana_as_in_r():
    result = run("divisive", dataset("guerry.gpkg"), GUERRY_FIELDS, CLUSTERS=5)
    assert sizes(result["OUTPUT"]) == [56, 15, 8, 3, 3]
    assert "0.8281" in result["log"]


def test_arizona_heights():
    tree = run("spatialhierarchical", dataset("arizona.gpkg"), ["UE90"], LINKAGE=COMPLETE, OUTPUT_TREE="memory:")
    expected = "0.0265 0.0428 0.1161 0.2560 0.2850 0.3375 0.3713 0.7728 0.8477 1.0384 1.3840 1.4180 3.7055"
    assert " ".join(f"{height:.4f}" for height in column(tree["OUTPUT_TREE"], "HEIGHT")) == expected


@pytest.mark.parametrize("linkage", [SINGLE, COMPLETE, AVERAGE])
def test_nine_objects(linkage):
    path = dataset("nine_objects.csv")
    output = cluster("hierarchical", path, reopen(path).fields().names()[1:], 3, LINKAGE=linkage, SCALING=UNSCALED)
    assert groups(column(output, "CLUSTER_ID")) == groups("111211113")


@pytest.mark.parametrize("name", ["protein.csv", "protein_czech_excel.csv"])
def test_protein(name):
    path = dataset(name)
    output = cluster("hierarchical", path, reopen(path).fields().names()[1:], 4, LINKAGE=AVERAGE, SCALING=UNSCALED)
    assert groups(column(output, "CLUSTER_ID")) == groups("1223124221121221434222123")
