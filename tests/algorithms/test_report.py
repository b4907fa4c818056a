"""What the reports say."""

import html
import json
import re
from datetime import date

import numpy as np
import pytest
from qgis.core import Qgis, QgsProcessingFeatureSourceDefinition, QgsProject
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from datasets import dataset, z_scores
from layers import column, legend, make_layer, planted, points, squares
from reports import figures, verdicts, without_scripts, words
from running import CLUSTERING_TOOLS, COMPLETE, SINGLE, SPATIAL_TOOLS, UNSCALED, reopen, run

ABC = ["a", "b", "c"]
BOSTON = ["CMEDV", "NOX", "RM", "AGE", "PTRATIO"]


def test_sentences_and_indices(report):
    literacy = np.array([20.0, 22, 24, 26, 28, 30, 57, 61])
    page, result = report(
        "spatialhierarchical", make_layer(squares(1, 9), literacy=[*literacy.tolist(), None]), ["literacy"], CLUSTERS=2
    )
    labels, scaled = column(result["OUTPUT"], "CLUSTER_ID")[:8], z_scores(literacy[:, None])
    assert "Region 2: very high literacy 2 areas; literacy 59 against 33.5 overall." in words(page)
    assert f"{silhouette_score(scaled, labels):.2f} silhouette" in words(page)
    assert f"{calinski_harabasz_score(scaled, labels):.3g} pseudo-F" in words(page)
    assert "no value in literacy id 9 1" in words(page)
    assert "The price of contiguity" in words(page)


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
def test_planted_is_real_and_noise_is_chance(tool, report):
    real = "are a real pattern" if tool in SPATIAL_TOOLS else "are separate groups"
    assert real in words(report(tool, planted()[0], ABC, CLUSTERS=0)[0])
    assert "no better than chance" in words(report(tool, planted(noise=1000)[0], ABC, CLUSTERS=5)[0])


def test_fields_that_go_together_make_types(report):
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=300) + random.normal(0, 0.7, (3, 300))
    assert "types on a continuum" in verdicts(report("kmeans", make_layer(300, a=a, b=b, c=c), ABC)[0])[0]


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
def test_charts_and_headline_agree_and_one_word_is_used(tool, report):
    page, result = report(tool, dataset("boston_tracts.gpkg"), BOSTON, CLUSTERS=7, WEIGHT_FIELD="POP")
    text = words(page).partition("What was left out")[0]
    noun = "region" if tool in SPATIAL_TOOLS else "class" if tool == "som" else "cluster"
    assert set(re.findall(r"\b(region|cluster|class)(?:e?s)?\b", text.lower().replace("dissolved clusters", ""))) == {
        noun
    }
    assert len(re.findall(r"[\d.]+ silhouette|silhouette (?:is|of) [\d.-]", text)) == 1
    assert not re.search(r"-0\.0+\b", text)
    diamonds = {
        chart["layout"]["yaxis"]["title"]["text"]: (*chart["data"][-1]["x"], *chart["data"][-1]["y"])
        for chart in figures(page)
        if chart["layout"]["yaxis"]["title"]["text"] in ("Variance explained", "Pseudo-F")
    }
    assert diamonds["Variance explained"] == pytest.approx((7, result["EXPLAINED"]), rel=1e-5)
    assert f"{diamonds['Pseudo-F'][1]:.3g} pseudo-F" in text
    worth_trying = re.search(r"because that number was asked for\..*?Worth trying: ([^.]*)\.", text)[1]
    assert 2 <= len(set(re.findall(r"\d+", worth_trying)) - {"7"}) <= 3


def test_the_planted_number_is_worth_trying(report):
    assert "4 It has the highest pseudo-F." in words(report("spatialhierarchical", planted()[0], ABC, CLUSTERS=9)[0])
    assert "because that gives the highest pseudo-F" in words(report("kmeans", planted()[0], ABC, CLUSTERS=0)[0])
    assert "cut at a height of 5" in words(report("hierarchical", planted()[0], ABC, CUT=1, THRESHOLD=5)[0])


def test_results_name_themselves_with_aliases(report):
    layer = make_layer(squares(1, 6), v=[1, 2, 3, 20, 21, 2])
    layer.setName("tracts")
    layer.setFieldAlias(0, "Income")
    page, result = report("spatialhierarchical", layer, ["v"], CLUSTERS=3, OUTPUT_DISTANCE="memory:")
    assert result["OUTPUT"].name() == "tracts, Ward, 3 regions"
    assert result["OUTPUT_DISTANCE"].name() == "tracts, Ward, 3 regions: lexical distance"
    assert "<h1>tracts, Ward, 3 regions</h1>" in page
    assert legend(result["OUTPUT"])[1] == "2: high Income (2 areas)"
    assert "Region 2: high Income" in words(page)
    assert run("kmeans", result["OUTPUT"], ["v"], CLUSTERS=2)["OUTPUT"].name() == "tracts, k-means, 2 clusters"
    assert run("neighbours", result["OUTPUT"])["OUTPUT"].name() == "tracts, neighbours, 1 part"
    assert run("compare", result["OUTPUT"], ["v", "CLUSTER_ID"])["OUTPUT"].name() == "tracts, comparison, 2 clusterings"
    assert f"Made on {date.today()} with Spatial Clustering 0." in words(page)
    assert Qgis.version().split("-")[0] in words(page)


def test_typical_members_are_the_nearest_to_the_mean(report):
    layer = make_layer(squares(1, 8), v=[0, 4, 5, 7, 9, 50, 52, 60], name=list("abcdefgh"))
    assert "Typical: c, b, d." in words(report("spatialhierarchical", layer, ["v"], CLUSTERS=2)[0])


def test_names_of_people_stay_out_unless_they_are_chosen(report):
    layer = make_layer(points((x, x % 3) for x in range(8)), v=range(8), name=[f"Patient {x}" for x in "ABCDEFGH"])
    assert "Patient" not in report("kmeans", layer, ["v"], CLUSTERS=2)[0]
    assert "Find points by id" in words(report("kmeans", layer, ["v"], CLUSTERS=2)[0])
    assert "Patient" in report("kmeans", layer, ["v"], CLUSTERS=2, LABEL_FIELD="name")[0]


def test_a_list_field_can_name_the_features(report, tmp_path):
    rows = [
        {"type": "Feature", "geometry": None, "properties": {"v": v, "tags": ["mill", f"{v % 4}"]}} for v in range(8)
    ]
    path = tmp_path / "tagged.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": rows}))
    assert "mill" in words(report("kmeans", str(path), ["v"], CLUSTERS=2, LABEL_FIELD="tags")[0])


@pytest.mark.parametrize("tool", ["regionalize", "skater"])
def test_bounds_are_stated_and_unweighted_means_are_called_so(tool, report):
    settings = {"CLUSTERS": 4, "SIZE_FIELD": "BIR74", "MIN_SIZE": 40_000}
    page, result = report(tool, dataset("nc_sids.gpkg"), ["SID74", "east"], **settings)
    sums = np.bincount(column(result["OUTPUT"], "CLUSTER_ID"), column(result["OUTPUT"], "BIR74"))[1:]
    met = f"bounds are met. Each region was to have at least 40,000 BIR74. They have from {sums.min():,.0f} to"
    assert met in words(page)
    assert "The means count each area once." in words(page)
    page, _ = report(tool, dataset("nc_sids.gpkg"), ["SID74", "east"], WEIGHT_FIELD="BIR74", **settings)
    assert "count each area once" not in words(page)


def test_stability_leads_with_the_regions_to_trust_and_lists_them_all(report):
    page, result = report("stability", planted(noise=1.2)[0], ABC, CLUSTERS=30)
    labels, shares = (np.array(column(result["OUTPUT"], name)) for name in ("CLUSTER_ID", "STABILITY"))
    trusted = [str(label) for label in range(1, 31) if shares[labels == label].mean() >= 0.8]
    assert re.findall(r"\d+", verdicts(page)[0].partition(".")[0])[: len(trusted[:10])] == trusted[:10] != []
    table = page.partition("What stays together")[2].partition("</table>")[0]
    assert table.count("<tr") == 31


def test_compare_keeps_one_numbering_and_ranks_no_ties(report):
    layer = make_layer(squares(1, 8), one=[1, 1, 1, 1, 2, 2, 2, 2], two=[9, 9, 7, 7, 7, 7, 7, 9], name=list("abcdefgh"))
    text = words(report("compare", layer, ["one", "two"])[0])
    assert "The methods disagree. one and two differ on 37.5% of the areas." in text
    assert "one 1 2 1 2 2 2 1 3" in text
    assert "Features one two Count c, d 1 2 2 h 2 1 1" in text


def test_the_class_map_of_a_som_has_a_legend(report):
    page, result = report("som", planted()[0], ABC, CLUSTERS=4)
    assert all(entry in words(page.partition("The map of neurons")[2]) for entry in legend(result["OUTPUT"]))


def test_one_giant_cluster_is_called_out(report):
    page, _ = report("spatialhierarchical", planted(noise=9)[0], ABC, LINKAGE=SINGLE)
    assert "One region holds nearly everything" in words(page)


def test_dendrogram_draws_an_inversion_at_its_true_heights(report):
    layer = make_layer(squares(1, 4), v=[0, 10, 1, 30], name=list("wxyz"))
    page, _ = report(
        "spatialhierarchical", layer, ["v"], CLUSTERS=3, LINKAGE=SINGLE, SCALING=UNSCALED, LABEL_FIELD="name"
    )
    (tree,) = (figure for figure in figures(page) if figure["layout"]["yaxis"]["title"]["text"] == "Height")
    assert tree["layout"]["xaxis"]["ticktext"] == list("wxyz")
    assert {y for trace in tree["data"][:-1] for y in trace["y"]} == {None, 0, 9, 1, 20}
    assert sorted(tree["data"][-1]["text"]) == ["1", "2", "3"]
    assert tree["layout"]["shapes"] == []  # no level line makes this cut
    assert "runs downward" in words(page)


@pytest.mark.parametrize("tool", CLUSTERING_TOOLS)
@pytest.mark.parametrize("is_selection", [False, True])
def test_settings_repeat_the_run(tool, is_selection, report):
    import processing

    layer = QgsProject.instance().addMapLayer(reopen(dataset("nc_sids.gpkg")))
    namesake = QgsProject.instance().addMapLayer(reopen(dataset("columbus.gpkg")))
    layer.selectByIds(list(range(1, 71)))
    source = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=is_selection)
    page, result = report(tool, source, ["SID74", "BIR79"], CLUSTERS=7, LINKAGE=COMPLETE, SCALING=2, SEED=3)
    call = html.unescape(re.search(r"(?s)<pre>(.*?)</pre>", page)[1])
    again = eval(call, {"processing": processing, "QgsProcessingFeatureSourceDefinition": type(source)})
    assert column(again["OUTPUT"], "MARGIN") == column(result["OUTPUT"], "MARGIN")
    QgsProject.instance().removeMapLayers([layer.id(), namesake.id()])


def test_size_is_bounded_with_many_clusters(report):
    layer = make_layer(squares(60, 60), v=np.random.default_rng(0).normal(size=3600))
    page, _ = report("spatialhierarchical", layer, ["v"], CLUSTERS=1500)
    assert len(without_scripts(page)) + len(json.dumps(figures(page))) < 1_500_000
    assert words(page).count("The first 500 of the 1,500 regions are listed.") == 3


@pytest.mark.parametrize("shapes", [squares(40, 40), points(np.random.default_rng(0).random((1600, 2)))], ids=len)
def test_past_its_limit_the_map_holds_a_sample_and_says_so(shapes, report, monkeypatch):
    layer = make_layer(shapes, v=np.random.default_rng(0).normal(size=1600))
    sizes = []
    for most in (1600, 100):
        monkeypatch.setattr("spatial_clustering.algorithms.report.maps.MOST_FEATURES", most)
        page, _ = report("kmeans", layer, ["v"])
        sizes.append(len(re.search(r'<script id="lookup".*?</script>', page)[0]))
        assert ("hold a sample of" in words(page)) == (most == 100)
    assert sizes[1] < sizes[0] / 4
