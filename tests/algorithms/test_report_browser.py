"""The reports as a reader uses them, in Chromium without a network."""

import csv
import io
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from qgis.PyQt.QtGui import QImage

from datasets import dataset
from layers import column, drawn_colours, make_layer, planted, points, squares
from reports import HOSTILE, figures
from running import GOWER

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
BOSTON = ["CMEDV", "CRIM", "NOX", "RM", "AGE", "PTRATIO"]
OVERPRINTED = """() => [...document.querySelectorAll(".chart")].flatMap(chart => {
  const labels = [...chart.querySelectorAll(".xtick text, .ytick text, .legendtext, .xtitle, .ytitle")];
  const isSlanted = label => /rotate\\((?!0|-?90)/.test(label.getAttribute("transform") ?? "");
  const boxes = labels.filter(label => !isSlanted(label))
    .map(label => [label.textContent, label.getBoundingClientRect()]);
  return boxes.flatMap(([text, one], place) => boxes.slice(0, place).filter(([, two]) =>
    Math.min(one.right, two.right) - Math.max(one.left, two.left) > 1 &&
    Math.min(one.bottom, two.bottom) - Math.max(one.top, two.top) > 3).map(([other]) => [text, other]));
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*FLAGS.split(), "--disable-sync"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report. Its own policy turns any attempt at the network into a message, and none may come."""
    contexts, messages = [], []

    def opened(width=1100, **options):
        contexts.append(browser.new_context(offline=True, viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: messages.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: messages.append(str(error)))
        page.goto((tmp_path / "report.html").as_uri())
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body[data-ready]")
        return page

    opened.messages = messages
    yield opened
    for context in contexts:
        context.close()
    assert messages == []


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def colours_in(png):
    image = QImage.fromData(png).convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint32).reshape(image.height(), -1)
    return pixels & 0xFFFFFF


def named_grid(side=12):
    layer, _ = planted(side)
    names = [f"Plzeň {row}" if row < 3 else f"Town {row}" for row in range(side * side)]
    return make_layer(squares(side, side), name=names, **{name: column(layer, name) for name in "abc"})


@pytest.mark.parametrize("tool", ["stability", "som", "pam", "compare", "profile"])
def test_every_chart_is_drawn_and_hostile_text_stays_text(tool, report, open_report):
    random = np.random.default_rng(0)
    values = {name: random.integers(0, 4, 25) for name in HOSTILE}
    layer = make_layer(squares(5, 5), name=HOSTILE * 5, gappy=[None, *range(24)], **values)
    layer.setName(HOSTILE[0])
    extra = {"pam": ["name"], "compare": ["name"]}.get(tool, ["gappy"])
    settings = {"LABEL_FIELD": "name", "GROUP_FIELD": "name", "DISTANCE": GOWER if tool == "pam" else 0}
    text, _ = report(tool, layer, HOSTILE + extra, **settings)
    page = open_report()
    assert "default-src 'none'" in text
    assert page.locator(".plot-container").count() == len(figures(text)) > 0
    assert all(name in page.inner_text("main") for name in HOSTILE)
    page.get_by_role("searchbox").fill("<")
    assert page.locator("#search li button").all_inner_texts() == sorted(HOSTILE[:3])
    assert page.locator("a, img:not([src^='data:'])").count() == 0
    assert any(tick.startswith("</script><script>") for tick in page.locator(".chart text").all_text_contents())
    for button in page.get_by_text("Save CSV").all():
        cells = csv.reader(io.StringIO(saved(page, button).decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC)
        assert not [cell for row in cells for cell in row if isinstance(cell, str) and re.match("[=+@-]", cell)]


def test_the_check_notices_errors_and_requests(report, open_report, tmp_path):
    text, _ = report("kmeans", planted(4)[0], list("abc"))
    spoilt = text.replace("<footer>", '<img src="https://localhost/x.png"><script>nonsense()</script><footer>')
    (tmp_path / "report.html").write_text(spoilt, encoding="utf-8")
    open_report()
    assert all(word in " ".join(open_report.messages) for word in ("nonsense", "localhost/x.png"))
    open_report.messages.clear()


def test_a_town_is_found_and_shown_by_keyboard(report, open_report):
    _, result = report("spatialhierarchical", dataset("boston_tracts.gpkg"), BOSTON, CLUSTERS=8)
    pairs = zip(*(column(result["OUTPUT"], name) for name in ("TOWN", "CLUSTER_ID")))
    regions = [region for town, region in pairs if town == "Cambridge"]
    page = open_report()
    page.keyboard.press("Tab")
    page.keyboard.type("cambr")
    (line,) = page.locator("#search li").all_inner_texts()
    for region in set(regions):
        assert re.search(rf"region {region}: [^(]*\({regions.count(region)} of {len(regions)} areas\)", line)
    page.keyboard.press("Enter")
    page.locator("canvas.zoomed").wait_for()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("+")
    assert page.inner_text(".tip").startswith("Cambridge")
    page.keyboard.press("0")
    assert page.locator("canvas.zoomed").count() == 0
    page.get_by_role("searchbox").fill("Atlantis")
    assert "Nothing has that name" in page.inner_text("#search")


def test_search_ignores_accents_and_works_without_geometry(report, open_report):
    report("kmeans", make_layer(4, v=[1, 2, 8, 9], city=["Plzeň", "Brno", "Köln", "Bonn"]), ["v"], CLUSTERS=2)
    page = open_report()
    page.get_by_role("searchbox").fill("KOLN")
    assert page.inner_text("#search li").startswith("Köln cluster 2: high v")


@pytest.mark.parametrize("kind", ["areas", "points", "lines"])
def test_the_map_names_what_is_under_the_pointer_also_when_zoomed(kind, report, open_report):
    places = [(100 * x, 100 * y) for y in range(5) for x in range(5)]
    lines = [f"LineString({x - 20} {y - 20},{x + 20} {y + 20})" for x, y in places]
    shapes = {"areas": squares(5, 5), "points": points(places), "lines": lines}[kind]
    report("kmeans", make_layer(shapes, v=range(25), id=[f"N{row}" for row in range(25)]), ["v"], LABEL_FIELD="id")
    page = open_report()
    canvas = page.locator("canvas")
    canvas.scroll_into_view_if_needed()
    side = canvas.bounding_box()["width"]
    step = 0.944 * side * 100 / {"areas": 500, "points": 400, "lines": 440}[kind]
    north_east = {"x": side / 2 + step, "y": side / 2 - step}
    canvas.hover(position=north_east)
    assert page.inner_text(".tip").startswith("N18\ncluster")
    canvas.dblclick(position=north_east)
    canvas.hover(position={"x": side / 2 - step, "y": side / 2 + step})
    assert page.inner_text(".tip").startswith("N12\n")
    page.mouse.down()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + side / 2 + step, box["y"] + side / 2 + step, steps=3)
    page.mouse.up()
    canvas.hover(position={"x": side / 2 - step, "y": side / 2 + step})
    assert page.inner_text(".tip").startswith("N11\n")


def test_every_picture_saves_and_the_map_has_its_legend(report, open_report):
    _, result = report("som", named_grid(), list("abc"), CLUSTERS=4)
    page = open_report()
    buttons = page.get_by_text("Save picture").all()
    assert len(buttons) == page.locator("figure").count()
    pictures = [colours_in(saved(page, button)) for button in buttons]
    assert all(len(np.unique(pixels)) > 20 for pixels in pictures)
    for pixels in pictures[:2]:  # the map of the features, and that of the neurons
        swatches = pixels[-190:, 30:54]
        assert {int(colour[1:], 16) for colour in drawn_colours(result["OUTPUT"])} <= set(swatches.ravel().tolist())


def test_csv_holds_every_row_and_column_with_whole_numbers(report, open_report):
    fields = {f"field_number_{index}": np.random.default_rng(index).normal(5e4, 1e3, 144) for index in range(24)}
    _, result = report(
        "kmeans", make_layer(squares(12, 12), **fields), list(fields), CLUSTERS=40, OUTPUT_CLUSTERS="memory:"
    )
    page = open_report()
    header, *rows, total = csv.reader(io.StringIO(saved(page, page.get_by_text("Save CSV").first).decode("utf-8-sig")))
    assert header[4:] == list(fields)
    assert total[:3] == ["All", "", "144"]
    assert [row[1] for row in rows] == column(result["OUTPUT_CLUSTERS"], "NAME")
    assert [float(row[-1]) for row in rows] == pytest.approx(column(result["OUTPUT_CLUSTERS"], header[-1]), rel=1e-10)


def test_print_has_every_column_and_every_cluster(report, open_report, tmp_path):
    fields = {f"field_number_{index}": np.random.default_rng(index).normal(5e4, 1e3, 144) for index in range(24)}
    report("stability", make_layer(squares(12, 12), **fields), list(fields), CLUSTERS=40, VARY=[0])
    page = open_report()
    last_rows = page.locator("tbody tr:nth-child(40)")
    assert last_rows.count() >= 5
    assert not any(row.is_visible() for row in last_rows.all())
    page.get_by_text("Show all 40 rows").first.press("Enter")
    assert last_rows.first.is_visible()
    page.emulate_media(media="print")
    assert all(row.is_visible() for row in last_rows.all())
    assert page.evaluate("Math.max(...[...document.querySelectorAll('table')].map(table => table.offsetWidth))") <= 960
    means = page.locator("section:has(h2:text('Sizes and profiles')) td.number").all_inner_texts()
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.run(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], capture_output=True, text=True).stdout
    assert len(means) > 40 * 24
    assert set(means) <= set(printed.split())


@pytest.mark.parametrize("tool", ["stability", "som", "compare"])
def test_on_a_phone_nothing_overprints_and_a_finger_scrolls(tool, report, open_report):
    fields = ["TOWN", "INDUS", "TAX"] if tool == "compare" else BOSTON
    report(tool, dataset("boston_tracts.gpkg"), fields, CLUSTERS=12, NOISE_RUNS=2)
    page = open_report(390, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(OVERPRINTED) == []
    touch = page.context.new_cdp_session(page)
    for figure in page.locator(".chart, canvas").all():
        figure.evaluate("figure => figure.scrollIntoView({block: 'center'})")
        before, box = page.evaluate("scrollY"), figure.bounding_box()
        middle = box["y"] + box["height"] / 2
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 200, "y": middle}]})
        for moved in range(20, 120, 20):
            touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": 200, "y": middle - moved}]}
            )
        touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
        page.wait_for_function("before => scrollY > before", arg=before, timeout=10_000)


def test_without_scripts_the_map_and_all_rows_are_there(report, open_report):
    report("spatialhierarchical", named_grid(), list("abc"), CLUSTERS=30)
    page = open_report(java_script_enabled=False)
    assert page.locator(".picture img").is_visible()
    assert page.locator("tbody tr:nth-child(30)").first.is_visible()
    assert "scripts turned on" in page.inner_text("main")
