// Looks features up by name. Those that share a name, such as the tracts of a town, are one result.

const MOST_RESULTS = 6,
  MOST_CLASSES = 5;

function startSearch(box, {noun, names}, {looks, classes}, map) {
  const input = box.querySelector("input"),
    list = box.querySelector("ul"),
    status = box.querySelector(".remark");
  const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const grouped = (items, keyOf) => {
    const groups = new Map();
    for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
    return [...groups];
  };
  let entries = null,
    found = [];

  const show = features => {
    map?.show(features);
    map?.canvas.scrollIntoView({block: "nearest"});
  };
  const result = ({name, features}) => {
    const byClass = grouped(features, feature => classes[feature]).sort(
      (one, other) => other[1].length - one[1].length,
    );
    const parts = byClass.slice(0, MOST_CLASSES).map(([place, members]) => {
      const swatch = element("i", {className: "swatch"});
      swatch.style.background = looks[place][0];
      return element(
        "span",
        {},
        swatch,
        looks[place][1],
        features.length > 1 ? ` (${members.length} of ${features.length} ${noun})` : "",
      );
    });
    const rest = byClass.length > MOST_CLASSES ? `and ${byClass.length - MOST_CLASSES} more` : "";
    return element(
      "li",
      {},
      element(map ? "button" : "b", {textContent: name, onclick: () => show(features)}),
      " ",
      ...parts,
      rest,
    );
  };

  input.oninput = () => {
    entries ??= grouped(names.keys(), feature => names[feature]).map(([name, features]) => ({
      name,
      features,
      key: plain(name),
    }));
    const wanted = plain(input.value);
    const rank = ({key}) => (key === wanted || key === `id ${wanted}` ? 0 : key.startsWith(wanted) ? 1 : 2);
    const matches = wanted ? entries.filter(({key}) => key.includes(wanted)) : [];
    matches.sort((one, other) => rank(one) - rank(other) || (one.key < other.key ? -1 : 1));
    found = matches.slice(0, MOST_RESULTS);
    if (matches.length > MOST_RESULTS) {
      const name = `All ${matches.length.toLocaleString("en")} matches`;
      found.splice(rank(found[0]) ? 0 : 1, 0, {name, features: matches.flatMap(({features}) => features)});
    }
    list.replaceChildren(...found.map(result));
    status.textContent = !wanted
      ? ""
      : !found.length
        ? "Nothing has that name."
        : map
          ? "Choose one to see it on the map."
          : "";
    if (!wanted) map?.show([]);
  };
  input.onkeydown = event => {
    if (event.key === "Enter" && found.length) show(found[0].features);
  };
  box.hidden = false;
}
