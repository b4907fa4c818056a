// Brings the page to life. Without scripts it still shows its text, its tables and its maps.

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const unpackedJson = async base64 => (await unpacked(base64)).json();

function startTable(table) {
  if (table.querySelector(".further")) {
    const button = addButton(table, `Show all ${table.dataset.rows} rows`, () => {
      table.classList.remove("folded");
      button.nextElementSibling.focus({preventScroll: true});
      button.remove();
    });
    table.classList.add("folded");
  }
  addButton(table, "Save CSV", () => saveTable(table));
}

async function startChart(chart) {
  const figure = chart.closest("figure"),
    {data, layout} = JSON.parse(figure.querySelector("script").textContent);
  Object.assign(figure, {role: "group", ariaLabel: `Chart: ${titleOf(figure)}`});
  addButton(figure, "Save picture", () => saveChart(figure, chart));
  // On a touch screen, a chart that listens to the pointer would stop the page from scrolling.
  await Plotly.newPlot(chart, data, layout, {
    displayModeBar: false,
    responsive: true,
    staticPlot: matchMedia("(hover: none)").matches,
  });
}

async function startPictures() {
  const lookup = JSON.parse(document.getElementById("lookup").textContent),
    features = await unpackedJson(lookup.names);
  const buffer = async name => (await unpacked(lookup.geometry[name])).arrayBuffer();
  const geometry =
    lookup.geometry &&
    new Geometry(
      features.names.length,
      new Uint32Array(await buffer("rings")),
      new Uint16Array(await buffer("steps")),
      lookup.geometry,
    );
  const maps = [];
  for (const figure of document.querySelectorAll(".picture")) {
    const details = JSON.parse(figure.dataset.details);
    await figure.querySelector("img").decode();
    if (details.classes)
      maps.push(new ZoomMap(figure, details, geometry, features.names, await unpackedJson(details.classes)));
    else addButton(figure, "Save picture", () => saveStillPicture(figure, details));
  }
  startSearch(document.getElementById("search"), features, await unpackedJson(lookup.classes), maps[0]);
}

// What scrolls sideways says so, and is within reach of the keyboard.
const sideways = new ResizeObserver(changes =>
  changes.forEach(({target}) => {
    target.tabIndex = target.scrollWidth > target.clientWidth + 1 ? 0 : -1;
  }),
);
document.querySelectorAll(".scroll").forEach(box => sideways.observe(box));
document.querySelectorAll(".table").forEach(startTable);
Promise.all([startPictures(), ...[...document.querySelectorAll(".chart")].map(startChart)]).then(() => {
  document.body.dataset.ready = "true";
});
