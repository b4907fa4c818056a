import numpy as np
import pytest

from drawing import box, collection, line, point, polygon
from spatial_clustering.core import ClusteringError
from spatial_clustering.core.geometry import shapes as shapes_module
from spatial_clustering.core.geometry.shapes import Shapes


@pytest.mark.parametrize(
    ("flags", "extra"), [(0, 0), (1000, 1), (2000, 1), (3000, 2), (0x80000000, 1), (0x40000000, 1), (0xC0000000, 2)]
)
def test_heights_and_measures_are_skipped(flags, extra):
    ring = np.hstack([box(2, 3), np.full((5, extra), np.nan)])
    members = point(ring[0], 1 + flags), line(ring[:3], 2 + flags), polygon(ring, code=3 + flags)
    shapes = Shapes.from_wkb([collection(collection(*members[:2]), members[2], code=7 + flags), members[0]])
    assert shapes.xy.tolist() == box(2, 3)[[0, 0, 1, 2, 0, 1, 2, 3, 4, 0]].tolist()
    assert shapes.ring_starts.tolist() == [0, 1, 4, 9, 10]
    assert shapes.ring_features.tolist() == [0, 0, 0, 1]
    assert shapes.ring_dimensions.tolist() == [0, 1, 2, 0]
    assert (len(shapes), shapes.dimension) == (2, 2)


def test_rings_are_closed_and_empty_members_dropped():
    members = point((np.nan, np.nan)), line([]), polygon(), polygon([], box(0, 0)[:4], [])
    shapes = Shapes.from_wkb([collection(*members)])
    assert shapes.xy.tolist() == box(0, 0).tolist()
    assert shapes.find_anchors().tolist() == [[0.5, 0.5]]


def test_features_without_finite_coordinates_are_unusable():
    blobs = [
        point((np.nan, np.nan)),
        point((1, 2)),
        collection(polygon(box(0, 0)), line([(0, 0), (np.inf, 1)])),
        b"",
        polygon([(0, 0), (1, 0), (np.nan, 1)]),
        point((-1.79e308, 0)),
        line([(3, 4), (5, 4)]),
        collection(),
    ]
    shapes = Shapes.from_wkb(blobs)
    assert np.flatnonzero(shapes.usable).tolist() == [1, 6]
    assert shapes.dimension == 1
    assert (
        shapes.take(shapes.usable).find_anchors().tolist() == shapes.find_anchors()[[1, 6]].tolist() == [[1, 2], [4, 4]]
    )


def test_no_features():
    for shapes in (Shapes.from_wkb([]), Shapes.from_wkb([point((1, 2))]).take([])):
        assert (len(shapes), shapes.dimension, shapes.find_anchors().shape) == (0, 0, (0, 2))


def test_taking_rows_and_reading_in_batches_change_nothing(monkeypatch):
    blobs = [polygon(box(0, 0, 5), box(1, 1)), point((7, 7)), collection(line(box(3, 3)), point((1, 9)))]
    taken = Shapes.from_wkb(blobs).take([2, 0, 2])
    monkeypatch.setattr(shapes_module, "BATCH_BYTES", 1)
    read = Shapes.from_wkb([blobs[2], blobs[0], blobs[2]])
    for name in ("xy", "ring_starts", "ring_features", "ring_kinds"):
        np.testing.assert_array_equal(getattr(taken, name), getattr(read, name))


@pytest.mark.parametrize(
    ("blob", "anchor"),
    [
        (polygon(box(0, 0, 10), box(1, 1, 6, 8)), (8.5, 5)),
        (collection(polygon(box(0, 0)), polygon(box(4, 4, 2)), line([(0, 0), (99, 0)])), (5, 5)),
        (collection(line([(0, 0), (1, 0)]), line([(0, 2), (1, 2), (1, 7)])), (1, 4)),
        (collection(point((0, 0)), point((4, 0)), point((9, 0))), (4, 0)),
        (polygon([(1, 1), (3, 1), (1, 1)]), (1, 1)),
        (polygon([(2, 2)]), (2, 2)),
        (line([(0, 0), (0, 0)]), (0, 0)),
    ],
)
def test_anchors(blob, anchor):
    assert Shapes.from_wkb([blob]).find_anchors().tolist() == [list(anchor)]


def test_curves_are_refused():
    with pytest.raises(ClusteringError, match="Segmentize"):
        Shapes.from_wkb([line([(0, 0), (1, 1), (2, 0)], code=8)])


@pytest.mark.parametrize("seed", range(20))
def test_a_feature_is_read_alike_whatever_comes_before_it(seed):
    ring, high = box(2, 3), np.hstack([box(1, 1), np.zeros((5, 1))])
    singles = [
        point(ring[0]),
        line(ring),
        line([]),
        polygon(ring),
        polygon(ring, ring),
        polygon(high, code=1003),
        polygon(),
    ]
    kinds = [
        b"",
        *singles,
        *map(collection, singles),
        collection(),
        collection(collection(singles[0])),
        collection(*singles),
    ]
    blobs = [kinds[index] for index in np.random.default_rng(seed).integers(len(kinds), size=60)]
    together = Shapes.from_wkb(blobs)
    for row, blob in enumerate(blobs):
        # Among other members, a ring is found by walking the headers.
        own, alone = together.take([row]), Shapes.from_wkb([collection(polygon(), blob) if blob else blob])
        for name in ("xy", "ring_starts", "ring_kinds"):
            assert getattr(own, name).tolist() == getattr(alone, name).tolist()
