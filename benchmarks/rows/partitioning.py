"""k-means, PAM and self-organising maps."""

import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from spatial_clustering.core.partitioning.grid import TOUCHING
from spatial_clustering.core.partitioning.kmeans import kmeans
from spatial_clustering.core.partitioning.pam import pam
from spatial_clustering.core.partitioning.som import som

from ..harness import Row
from ..inputs import generate

ALLOWED_EXCESS = 0.001
# By how much our quantisation and topographic errors may exceed those of R's kohonen.
ALLOWED_SOM_EXCESS = np.array([0.03, 0.3])


def row(method, count, shape, fields, seed, **rest):
    details = [f"{count:,}"] + [shape] * (shape != "standard") + [f"{fields} fields"] * (fields != 6)
    return Row(", ".join([method, *details]), lambda: generate(count, shape, fields, seed).values, **rest)


def within_allowance(what, ours, theirs):
    excess = ours / theirs - 1
    return excess <= ALLOWED_EXCESS, f"{what} {excess:+.2%}"


def in_r(values, library, call, numbers):
    """Runs `call` on the matrix x in R. Returns its time, and the `numbers` taken from its `result`."""
    with tempfile.TemporaryDirectory() as folder:
        values.tofile(Path(folder) / "x")
        script = (
            f"library({library}); set.seed(1); x <- matrix(readBin('x', 'double', {values.size}), {len(values)}, "
            f"byrow = TRUE); seconds <- system.time(result <- {call})[['elapsed']]; cat(seconds, {numbers})"
        )
        printed = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, check=True).stdout
    seconds, *rest = map(float, printed.split())
    return SimpleNamespace(seconds=seconds, numbers=np.array(rest))


def kmeans_row(count, k, shape="standard", fields=6, seed=0, target=2, **rest):
    def scikit_learn(values):
        from sklearn.cluster import KMeans

        return lambda: KMeans(k, n_init=10, random_state=0).fit(values).inertia_

    return row(
        f"k-means, k = {k}",
        count,
        shape,
        fields,
        seed,
        ours=lambda values: lambda: kmeans(values, k).inertia,
        peer_name="scikit-learn, 10 starts",
        peer=scikit_learn,
        judge=lambda _, ours, theirs: within_allowance("inertia", ours, theirs),
        target=target,
        **rest,
    )


def pam_row(count, k, shape="standard", fields=6, seed=0, distance="euclidean", peer="fasterpam", target=2, **rest):
    metric = {"manhattan": "cityblock"}.get(distance, distance)

    def with_matrix(values):
        import kmedoids
        from sklearn.metrics import pairwise_distances

        options = {"random_state": 0} if peer == "fasterpam" else {}
        return lambda: getattr(kmedoids, peer)(pairwise_distances(values, metric=metric), k, **options)

    def clara(values):
        call = f"clara(x, {k}, samples = 10, sampsize = 1000, pamLike = TRUE, rngR = TRUE, keep.data = FALSE)"
        return lambda: in_r(values, "cluster", call, "result$i.med - 1")

    def judge(values, ours, theirs):
        medoids = ours, theirs.numbers.astype(int) if peer == "clara" else theirs.medoids
        return within_allowance("loss", *(cdist(values, values[rows], metric).min(axis=1).sum() for rows in medoids))

    return row(
        f"PAM, k = {k}" + ", Manhattan" * (distance == "manhattan"),
        count,
        shape,
        fields,
        seed,
        ours=lambda values: lambda: pam(values, k, distance).medoids,
        peer_name="R `clara`, 10 samples of 1,000" if peer == "clara" else f"kmedoids `{peer}` with its matrix",
        peer=clara if peer == "clara" else with_matrix,
        judge=judge,
        target=target,
        **rest,
    )


def som_row(count, side, shape="standard", fields=6, seed=0, training="batch", target=2, **rest):
    def ours(values):
        def train():
            result = som(values, 10 if count > 1_000 else 3, rows=side, columns=side, training=training)
            return np.column_stack([result.grid.positions, result.weights])

        return train

    def kohonen(values):
        mode = "pbatch" if training == "batch" else training
        call = f"som(x, somgrid({side}, {side}, 'hexagonal'), rlen = 20, mode = '{mode}')"
        return lambda: in_r(values, "kohonen", call, "t(cbind(result$grid$pts, result$codes[[1]]))")

    def errors(values, neurons):
        distances, nearest = cKDTree(neurons[:, 2:]).query(values, 2)
        gaps = np.linalg.norm(neurons[nearest[:, 0], :2] - neurons[nearest[:, 1], :2], axis=1)
        return np.array([distances[:, 0].mean(), (gaps > TOUCHING).mean()])

    def judge(values, our_neurons, theirs):
        our, their = errors(values, our_neurons), errors(values, theirs.numbers.reshape(side**2, -1))
        words = f"quantisation {our[0]:.3f} against {their[0]:.3f}, topographic {our[1]:.3f} against {their[1]:.3f}"
        return bool((our <= their * (1 + ALLOWED_SOM_EXCESS)).all()), words

    return row(
        f"SOM, {side} x {side}, {training}",
        count,
        shape,
        fields,
        seed,
        ours=ours,
        peer_name="R kohonen, " + ("parallel batch" if training == "batch" else training),
        peer=kohonen,
        judge=judge,
        target=target,
        **rest,
    )


ROWS = [
    kmeans_row(200_000, 10, quick=True),
    kmeans_row(100_000, 50, seed=12),
    kmeans_row(50_000, 5_000, seed=13),
    *(kmeans_row(200_000, 10, shape, seed=14) for shape in ("1 field", "30 fields", "noise")),
    kmeans_row(1_000_000, 10, seed=15),
    kmeans_row(300, 3, fields=15, seed=16, target=None),
    pam_row(10_000, 10, quick=True),
    pam_row(10_000, 500, seed=13),
    pam_row(10_000, 10, seed=17, distance="manhattan"),
    pam_row(10_000, 10, "30 fields", seed=14),
    pam_row(1_000_000, 10, seed=15, peer="clara", target=None, max_megabytes=1_000),
    pam_row(300, 3, fields=15, seed=16, peer="pam", target=None),
    som_row(50_000, 15, quick=True),
    som_row(50_000, 15, seed=11, training="online"),
    som_row(20_000, 30, seed=12),
    *(som_row(50_000, 15, shape, seed=14) for shape in ("1 field", "30 fields", "90% zeros", "ramp")),
    som_row(10_000, 10, fields=3, seed=31, target=None),
    som_row(30_000, 20, fields=12, seed=32),
    som_row(40_000, 12, "deciles", fields=4, seed=33),
    som_row(30_000, 20, "noise", fields=10, seed=34, training="online"),
    som_row(40_000, 12, "90% zeros", seed=35, training="online"),
    som_row(300, 9, fields=15, seed=16, target=None),
]
