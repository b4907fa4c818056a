"""Input past a stated limit is refused before the memory is taken."""

import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from layers import make_layer, points
from running import BAND, refusal
from spatial_clustering.core import ClusteringError, agglomerate, divide

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


@contextmanager
def memory_cap(megabytes=1500):
    """Allow only so much more memory."""
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.fixture(scope="module")
def crowd():
    random = np.random.default_rng(0)
    return make_layer(points(random.random((60_000, 2)) * 1000 + [500_000, 5e6]), v=random.random(60_000))


@pytest.mark.parametrize(
    ("tool", "settings", "message"),
    [
        ("spatialhierarchical", {"NEIGHBOURS": BAND, "BAND": 5000}, "30,000,000 links"),
        ("neighbours", {"NEIGHBOURS": 5, "NEAREST": 50_000}, "30,000,000 links"),
        ("som", {"ROWS": 900, "COLUMNS": 900}, "100,000"),
        ("kmeans", {"CLUSTERS": 5000, "ALL_DISTANCES": True}, "the limit for this layer is 1,000"),
        ("compare", {"FIELDS": ["v", "v"]}, "the limit is 50,000"),
    ],
)
def test_tools(crowd, tool, settings, message):
    with memory_cap():
        assert message in refusal(tool, crowd, ["v"], **settings)


@pytest.mark.parametrize(
    ("linkage", "contiguous"), [("average", True), ("single", True), ("average", False), ("median", False)]
)
def test_quadratic_hierarchies(linkage, contiguous):
    values = np.random.default_rng(0).random((500_001, 2))
    with memory_cap(), pytest.raises(ClusteringError, match="500,000"):
        agglomerate(values, linkage, neighbours=sparse.eye(len(values), k=1) if contiguous else None)


def test_divisive():
    with memory_cap(), pytest.raises(ClusteringError, match="100,000"):
        divide(np.random.default_rng(0).random((100_001, 2)))
