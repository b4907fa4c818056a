"""Regions, with and without size bounds.

The answers are the between / total sum of squares, and the length of border between regions. Real layers have
pygeoda's queen neighbours on both sides. pygeoda seeks fit alone, so beside it our compactness is 0.
"""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from spatial_clustering.core.arrays import group_means
from spatial_clustering.core.hierarchy.agglomerative import agglomerate
from spatial_clustering.core.neighbours.graph import from_links, links, parts
from spatial_clustering.core.regions.search import regionalize

from ..harness import Row
from ..inputs import REAL_LAYERS, generate, z_scores

RANKS = "Income Employment Education Health Crime Housing_and_Access Environment"
# The file, the fields and the size field. The sets after England are a check on the choice of constants.
LAYERS = {
    "Guerry": ("guerry", "Crm_prs Crm_prp Litercy Donatns Infants Suicids", None),
    "Boston": ("boston_tracts", "CMEDV CRIM INDUS NOX RM AGE", "POP"),
    "US counties": ("us_counties_nat", "HR90 RD90 PS90 UE90 DV90 MA90", "PO90"),
    "England": ("england_lsoa_imd2019", " ".join(f"{name}_rank" for name in RANKS.split()), None),
    "Columbus": ("columbus", "HOVAL INC CRIME OPEN PLUMB", None),
    "Boston's other fields": ("boston_tracts", "DIS TAX PTRATIO", None),
    "NY8 cases": ("ny8", "PROPCAS AVGIDIST Cases", "POP8"),
    "North Carolina 1979": ("nc_sids", "BIR79 SID79 NWBIR79", "BIR79"),
    "US counties 1960": ("us_counties_nat", "HR60 MFIL59 BLK60 GI59 FH60", "PO60"),
}


@dataclass(frozen=True)
class Job:
    layer: Any
    values: Any
    graph: Any
    sizes: Any
    count: int = 0
    low: float = 0
    high: float = 0
    places: Any = None
    lengths: Any = None


def path_of(layer):
    return REAL_LAYERS / f"{LAYERS[layer][0]}.gpkg"


def queen_weights(layer):
    from osgeo import gdal  # isort: skip  # before pygeoda, which would load an older C++ library
    import pygeoda

    gdal.UseExceptions()
    gdal.PushErrorHandler("CPLQuietErrorHandler")  # a shapefile shortens field names, with a warning
    with tempfile.TemporaryDirectory() as folder:
        gdal.VectorTranslate(f"{folder}/map.shp", str(path_of(layer)), selectFields=[LAYERS[layer][1].split()[0]])
        return pygeoda.queen_weights(pygeoda.open(f"{folder}/map.shp"))


def measure(layer, graph):
    """The features' centroids in metres, and the length of each link's border by GEOS, which is slow and so cached."""
    from osgeo import ogr, osr

    path, (tails, heads) = path_of(layer), links(graph)
    cache = Path(tempfile.gettempdir(), f"borders-{path.stem}-{path.stat().st_size}-{len(tails)}.npz")
    if not cache.exists():
        source = ogr.Open(str(path))
        shapes, crs = [row.GetGeometryRef().Clone() for row in source[0]], source[0].GetSpatialRef()
        if crs and crs.IsGeographic():
            west, east, south, north = source[0].GetExtent()
            plane = osr.SpatialReference()
            plane.ImportFromProj4(f"+proj=aeqd +lon_0={(west + east) / 2} +lat_0={(south + north) / 2} +ellps=WGS84")
            for shape in shapes:
                shape.TransformTo(plane)
        outlines = [shape.Boundary() for shape in shapes]
        shared = (outlines[tail].Intersection(outlines[head]) for tail, head in zip(tails, heads))
        lengths = [line.Length() if line.GetDimension() == 1 else 0 for line in shared]
        np.savez(cache, places=[shape.Centroid().GetPoint_2D() for shape in shapes], lengths=lengths)
    saved = np.load(cache)
    lengths = sparse.coo_matrix((saved["lengths"], (tails, heads)), graph.shape).tocsr()
    return saved["places"], lengths + lengths.T


def read(layer):
    from osgeo import ogr

    weights = queen_weights(layer)
    pairs = np.array([(one, other) for one in range(weights.num_obs) for other in weights.get_neighbors(one)])
    _, fields, size = LAYERS[layer]
    source = ogr.Open(str(path_of(layer)))
    table = np.array([[*(row[name] for name in fields.split()), row[size] if size else 1] for row in source[0]], float)
    graph = from_links(len(table), *pairs.T)
    # England's islands are too small for any floor.
    part_of = parts(graph)[1]
    kept = part_of == np.bincount(part_of).argmax()
    places, lengths = measure(layer, graph)
    job = Job(layer, z_scores(table[kept, :-1]), graph[kept][:, kept], table[kept, -1])
    return replace(job, places=places[kept], lengths=lengths[kept][:, kept])


def make(layer, count, low=0, high=0, is_count_free=False):
    """`layer` is a name or a number of generated features. The bounds are shares of the mean size."""
    if layer in LAYERS:
        job = read(layer)
    else:
        sample = generate(layer)
        sizes = np.random.default_rng(0).lognormal(7, 0.7, layer).round()
        job = Job(layer, sample.values, sample.neighbours, sizes, places=sample.places)
    mean = job.sizes.sum() / count
    return replace(job, count=0 if is_count_free else count, low=low * mean, high=high * mean)


def ours(job, **options):
    given = (job.values, job.graph, job.count, job.sizes, job.low, job.high)
    return lambda: regionalize(*given, border_lengths=job.lengths, **options).labels


fit_alone = partial(ours, compactness=0)


def ward(job):
    return lambda: agglomerate(job.values, "ward", neighbours=job.graph)


def geoda(*methods):
    def prepare(job):
        weights = queen_weights(job.layer)
        import pygeoda

        given = (job.count, weights, job.values.T.tolist())
        start = (ward(job)().cut(job.count) + 1).tolist() if job.count else None
        calls = {
            "SKATER": partial(pygeoda.skater, *given),
            "REDCAP": partial(pygeoda.redcap, *given, "fullorder-wardlinkage"),
            "AZP": partial(pygeoda.azp_greedy, *given),
            "annealed AZP": partial(pygeoda.azp_sa, *given),
            "AZP from Ward": partial(pygeoda.azp_greedy, *given, init_regions=start),
            "max-p": partial(pygeoda.maxp_greedy, *given[1:], job.sizes.tolist(), job.low),
        }
        return lambda: {name: np.array(calls[name]()["Clusters"]) for name in methods}

    return prepare


def explained(job, labels):
    labels = np.unique(labels, return_inverse=True)[1]
    return (group_means(job.values, labels, labels.max() + 1)[labels] ** 2).sum() / (job.values**2).sum()


def border(job, labels):
    """In kilometres, or where there are no lengths, in links."""
    cells = sparse.triu(job.graph if job.lengths is None else job.lengths / 1000).tocoo()
    return cells.data[labels[cells.row] != labels[cells.col]].sum()


def is_valid(job, labels):
    tails, heads = links(job.graph)
    inner, sizes = labels[tails] == labels[heads], np.bincount(labels, job.sizes)
    pieces = parts(from_links(len(labels), tails[inner], heads[inner]))[0]
    return pieces == len(sizes) == (job.count or pieces) and job.low <= sizes.min() <= sizes.max() <= (
        job.high or np.inf
    )


def beats(job, labels, answers, goal=0):
    score, theirs = explained(job, labels), {name: explained(job, answer) for name, answer in answers.items()}
    words = ", ".join(f"{name} {value:.3f}" for name, value in theirs.items())
    is_good = is_valid(job, labels) and score >= max(goal, *theirs.values()) - 1e-9
    return is_good, f"{score:.3f}; {words}" + (f"; goal {goal}" if goal else "")


def fits_more(job, labels, answers):
    count, theirs = labels.max() + 1, answers["max-p"]
    words = f"{count} regions, {explained(job, labels):.3f}; max-p {len(set(theirs))}, {explained(job, theirs):.3f}"
    return is_valid(job, labels) and count >= len(set(theirs)), words


def holds(job, labels, tree, goal=0):
    """Without bounds, the fit and the border are no worse than the Ward cut's; with a goal, a tenth less border."""
    cut = tree.cut(labels.max() + 1)
    score, plain, ratio = explained(job, labels), explained(job, cut), border(job, labels) / border(job, cut)
    is_better = score >= max(goal, plain - 1e-9) and ratio <= (0.9 if goal else 1)
    words = f"{labels.max() + 1:,} regions, {score:.3f}, {ratio:.2f} of the border; Ward cut without bounds {plain:.3f}"
    if (
        not is_better
        and not job.low
        and job.lengths is not None
        and not is_valid(replace(job, graph=job.lengths > 0), cut)
    ):
        is_better, words = not goal, f"{words}, by a corner contact that we may not use"
    return is_valid(job, labels) and bool(job.low or job.high or is_better), words + (f"; goal {goal}" if goal else "")


def planted(seed):
    """8 regions with wavy borders. Each field has a standard normal mean in each, under twice as much noise."""
    random, sample = np.random.default_rng([seed, 1]), generate(5000, seed=seed)
    bent = sample.places + 0.04 * np.sin(14 * sample.places[:, ::-1] + random.uniform(0, 2 * np.pi, 2))
    truth = ((bent[:, None] - random.random((8, 2))) ** 2).sum(axis=2).argmin(axis=1)
    values = random.normal(size=(8, 4))[truth] + random.normal(0, 2, (5000, 4))
    return Job("planted", z_scores(values), sample.neighbours, None, 8), truth


def for_each_map(side):
    return lambda maps: lambda: [side(job)() for job, _ in maps]


def finds_planted(maps, answers, trees):
    from sklearn.metrics import adjusted_rand_score

    scores, plain = (
        np.array([adjusted_rand_score(truth, labels) for (_, truth), labels in zip(maps, found)])
        for found in (answers, [tree.cut(8) for tree in trees])
    )
    goal = "goal 0.92" + ("" if scores.mean() >= 0.92 else " **missed**")
    words = f"mean adjusted Rand index {scores.mean():.3f}, median {np.median(scores):.3f}; Ward cut {plain.mean():.3f}"
    return scores.mean() > plain.mean(), f"{words}; {goal}"


def against_geoda(layer, count, goal=0):
    methods = ["SKATER", "REDCAP", "AZP", "AZP from Ward"] + ["annealed AZP"] * (not layer.startswith("US"))
    inputs, judge = partial(make, layer, count), partial(beats, goal=goal)
    return Row(f"{layer}, k = {count}", inputs, fit_alone, "pygeoda, all methods", geoda(*methods), judge)


def against_max_p(layer, count):
    inputs = partial(make, layer, count, 1, 0, True)
    return Row(f"{layer}, as many as fit above 1/{count}", inputs, ours, "pygeoda max-p", geoda("max-p"), fits_more)


def against_ward(layer, times, label, *request, goal=0, **options):
    job = f"{layer if layer in LAYERS else f'{layer:,} areas'}, {label}"
    inputs = partial(make, layer, *request)
    return Row(job, inputs, ours, "our Ward tree", ward, partial(holds, goal=goal), times and 1 / times, **options)


REQUESTS = [
    ("k = 10", 10),
    ("k = 10, equal within 10%", 10, 0.9, 1.1),
    ("k = 300, equal within 5%", 300, 0.95, 1.05),
    ("as many as fit above 1/3,000", 3000, 1, 0, True),
]
FURTHER = [("Columbus", 9), ("Boston's other fields", 20), ("NY8 cases", 2), ("North Carolina 1979", 7)]
ROWS = []
if all(path_of(layer).exists() for layer in LAYERS):
    ROWS += [
        against_geoda("Guerry", 6, 0.468),
        against_geoda("Boston", 8, 0.65),
        Row(
            "US counties, k = 10",
            partial(make, "US counties", 10),
            fit_alone,
            "pygeoda AZP from Ward",
            geoda("AZP from Ward"),
            partial(beats, goal=0.375),
            target=2,
            quick=True,
        ),
        *(against_geoda(*case) for case in FURTHER),
        against_ward("Boston", None, "default, k = 8", 8, goal=0.63),
        against_ward("US counties", None, "default, k = 10", 10, goal=0.355),
        *(against_ward(layer, None, f"default, k = {count}", count) for layer, count in FURTHER),
        against_max_p("NY8 cases", 40),
        against_max_p("US counties 1960", 500),
        against_ward("US counties", None, "k = 20, equal within 2%", 20, 0.98, 1.02),
        against_ward("England", 10, *REQUESTS[0], goal=0.235),
        *(against_ward("England", 10, *request) for request in REQUESTS[1:]),
    ]
ROWS += [
    Row(
        "planted regions, 20 maps",
        lambda: [planted(seed) for seed in range(20)],
        for_each_map(ours),
        "our Ward tree",
        for_each_map(ward),
        finds_planted,
    ),
    against_ward(100, None, "k = 6", 6, max_seconds=0.3),
]
ROWS += [against_ward(100_000, 15, *request) for request in REQUESTS]
