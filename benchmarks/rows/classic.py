"""Classic and divisive hierarchies.

Trees agree when their heights do. Awkward shapes are set against our own time on the standard input, and checked by
replaying every merge of a sample against the definition.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from spatial_clustering.core.distances import as_space
from spatial_clustering.core.hierarchy.classic import classic_merges
from spatial_clustering.core.hierarchy.divisive import divide
from spatial_clustering.core.progress import silent

from ..harness import Row
from ..inputs import generate

COUNT = 20_000
REPLAYED = 2_500
DIANA_IN_R = """
values <- as.matrix(read.table(commandArgs(TRUE)))
seconds <- system.time(tree <- cluster::diana(values, keep.diss = FALSE))[["elapsed"]]
cat(format(c(seconds, sort(tree$height)), digits = 15))
"""


def values(count=COUNT, shape="standard", fields=6):
    if shape == "2 fields, geometric steps":
        return np.exp(np.arange(count)[:, None] / count * [20, 19])
    return generate(count, shape, fields).values


def ours(linkage, distance="euclidean"):
    return lambda table: lambda: classic_merges(as_space(table, distance), linkage, silent)[:, 2]


def ours_on(make_input, linkage):
    """Our own time on another input, as the peer."""
    return lambda _: ours(linkage)(make_input())


def fastcluster(linkage, metric="euclidean"):
    def side(table):
        import fastcluster

        link = fastcluster.linkage if linkage in ("complete", "average") else fastcluster.linkage_vector
        return lambda: link(table, linkage, metric)[:, 2]

    return side


def genieclust(table):
    from genieclust import Genie

    return lambda: Genie(gini_threshold=1.0).fit(table).distances_


def r_diana(table):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            script, data = Path(folder, "diana.R"), Path(folder, "values.txt")
            script.write_text(DIANA_IN_R)
            np.savetxt(data, table)
            numbers = np.array(subprocess.check_output(["Rscript", script, data], text=True).split(), float)
        return SimpleNamespace(seconds=numbers[0], heights=numbers[1:])

    return run


def same_heights(table, heights, reference, tolerance=1e-9):
    gap = np.abs(heights / getattr(reference, "heights", reference) - 1).max()
    return gap <= tolerance, f"heights within {gap:.0e}"


def replayed(linkage):
    def judge(table, heights, _):
        sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
        from replay import replay

        sample = table[:: len(table) // REPLAYED]
        replay(sample, linkage, classic_merges(as_space(sample), linkage, silent))
        return len(heights) == len(table) - 1, f"exact on {len(sample):,} of its rows"

    return judge


def against_fastcluster(linkage, target, count=COUNT, fields=6, distance="euclidean", **options):
    details = ("" if fields == 6 else f", {fields} fields") + ("" if distance == "euclidean" else f", {distance}")
    peer = fastcluster(linkage, "cityblock" if distance == "manhattan" else distance)
    job, make_input = f"{linkage}, {count:,}{details}", partial(values, count, fields=fields)
    return Row(job, make_input, ours(linkage, distance), "fastcluster", peer, same_heights, target, **options)


def against_standard(linkage, job, make_input, target, **options):
    peer_name, peer = f"ours, standard {COUNT:,}", ours_on(values, linkage)
    return Row(f"{linkage}, {job}", make_input, ours(linkage), peer_name, peer, replayed(linkage), target, **options)


AWKWARD = ("1 field", "30 fields", "deciles", "2 fields, geometric steps")
ROWS = [
    against_fastcluster("ward", 2, count=60_000),
    against_fastcluster("ward", 5, fields=2, quick=True),
    against_fastcluster("ward", 1, fields=15),
    against_fastcluster("complete", 2, max_megabytes=500),
    against_fastcluster("average", 2, max_megabytes=500),
    against_fastcluster("single", 2, quick=True),
    Row(f"single, {COUNT:,}", values, ours("single"), "genieclust", genieclust, partial(same_heights, tolerance=1e-4)),
    against_fastcluster("centroid", 1),
    against_fastcluster("median", 1),
    against_fastcluster("complete", 1, count=10_000, distance="manhattan"),
    against_fastcluster("single", 1, distance="manhattan"),
    against_fastcluster("ward", None, count=100),
    Row(
        "divisive, 1,500",
        partial(values, 1_500),
        lambda table: lambda: divide(table).heights,
        "R diana",
        r_diana,
        same_heights,
        target=2,
    ),
    *(
        against_standard(linkage, f"{COUNT:,}, {shape}", partial(values, shape=shape), 1 / 10)
        for linkage in ("ward", "complete")
        for shape in AWKWARD
    ),
    against_standard("ward", "1,000,000, 2 fields", partial(values, 1_000_000, fields=2), None, max_megabytes=1000),
]
