"""Contiguity-constrained hierarchies."""

import tempfile
from pathlib import Path

import numpy as np

from spatial_clustering.core.arrays import by_size
from spatial_clustering.core.hierarchy.agglomerative import agglomerate
from spatial_clustering.core.neighbours.graph import from_links, links, parts
from spatial_clustering.core.neighbours.weights import write_gal

from ..harness import Row
from ..inputs import generate

CLUSTERS = 10
AWKWARD = ("1 field", "30 fields", "noise", "90% zeros", "50 neighbours", "widening path", "star")


def make(count, shape="standard"):
    """The values and the neighbours."""
    features = np.arange(count)
    if shape == "widening path":
        return features[:, None] ** 2.0, from_links(count, features[1:], features[:-1])
    if shape == "star":
        return generate(count).values, from_links(count, features, np.zeros_like(features))
    sample = generate(count, shape)
    return sample.values, sample.neighbours


def ours(linkage, distance="euclidean", side=0):
    """Our run on one of the row's inputs."""

    def prepare(inputs):
        values, graph = inputs[side]
        return lambda: agglomerate(values, linkage, distance, graph, power=3)

    return prepare


def geoda_weights(graph):
    import pygeoda

    with tempfile.TemporaryDirectory() as folder:
        path, ids = str(Path(folder, "map.gal")), [str(row) for row in range(1, graph.shape[0] + 1)]
        write_gal(path, graph, ids, "map", "id")
        return pygeoda.read_gal(path, ids)


def geoda(linkage):
    def prepare(inputs):
        import pygeoda

        ((values, graph),) = inputs
        weights = geoda_weights(graph)
        columns = values.T.tolist()
        return lambda: np.array(pygeoda.schc(CLUSTERS, weights, columns, linkage, scale_method="raw")["Clusters"])

    return prepare


def scikit_learn(inputs):
    from sklearn.cluster import ward_tree

    ((values, graph),) = inputs
    return lambda: ward_tree(values, connectivity=graph)[0]


def same_clusters(inputs, tree, labels):
    same = np.array_equal(tree.cut(CLUSTERS), by_size(labels)[0])
    return same, "same clusters" if same else "other clusters"


def same_merges(inputs, tree, children):
    same = np.array_equal(tree.merges[:, :2], np.sort(children, axis=1))
    return same, "same merges" if same else "other merges"


def connected(inputs, tree, _):
    """For rows with no exact peer. The tests replay these linkages against the definition."""
    tails, heads = links(inputs[0][1])
    count = max(CLUSTERS, tree.n_parts)
    labels = tree.cut(count)
    inside = labels[tails] == labels[heads]
    good = parts(from_links(len(labels), tails[inside], heads[inside]))[0] == count
    return good, "connected clusters" if good else "split clusters"


def inputs_of(*specifications):
    return lambda: [make(*specification) for specification in specifications]


def against_geoda(linkage, count, target=None, quick=False):
    # pygeoda's average linkage departs from the definition.
    judge = connected if linkage == "average" else same_clusters
    job, inputs = f"{linkage}, {count:,}", inputs_of([count])
    return Row(job, inputs, ours(linkage), "pygeoda", geoda(linkage), judge, target, quick=quick)


def against_ourselves(linkage, count, variant="standard", *, peer=None, peer_count=None, within=None, megabytes=None):
    """`variant` is a shape or a distance. The peer is our own run on the standard input."""
    is_shape = variant in ("standard", *AWKWARD)
    peer, peer_count = peer or linkage, peer_count or count
    return Row(
        f"{linkage}, {count:,}" + ("" if variant == "standard" else f", {variant}"),
        inputs_of([count, variant if is_shape else "standard"], [peer_count]),
        ours(linkage, "euclidean" if is_shape else variant),
        f"our {peer}, {peer_count:,}",
        ours(peer, side=1),
        connected,
        within and 1 / within,
        megabytes,
    )


ROWS = [
    against_geoda("ward", 10_000, 40),
    against_geoda("complete", 10_000, 40, quick=True),
    against_geoda("average", 10_000, 10),
    against_geoda("single", 10_000, 10),
    against_geoda("ward", 100),
    against_geoda("complete", 100),
    Row("ward, 100,000", inputs_of([100_000]), ours("ward"), "scikit-learn", scikit_learn, same_merges, 10, quick=True),
    *(against_ourselves(linkage, 100_000, peer="ward", within=3) for linkage in ("centroid", "median")),
    *(against_ourselves(linkage, 100_000, peer="ward") for linkage in ("single", "average")),
    *(
        against_ourselves(linkage, 1_000_000, peer_count=100_000, within=15, megabytes=3000)
        for linkage in ("ward", "complete")
    ),
    *(against_ourselves(linkage, 20_000, shape, within=10) for linkage in ("ward", "complete") for shape in AWKWARD),
    against_ourselves("complete", 20_000, "minkowski"),
]
