// Saving pictures and tables as files.

const INK = "#1f2933",
  FONT = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function titleOf(block) {
  return block.closest("section")?.querySelector("h2").textContent ?? "Map";
}

function addButton(block, text, action, label = `${text}: ${titleOf(block)}`) {
  const tools = block.querySelector(".tools") ?? block.appendChild(element("div", {className: "tools"}));
  const button = tools.appendChild(element("button", {type: "button", textContent: text, onclick: action}));
  button.setAttribute("aria-label", label);
  return button;
}

function download(block, blob, extension) {
  const name = `${document.title} - ${titleOf(block)}`
    .replace(/[^\p{L}\p{N} ,_-]+/gu, " ")
    .trim()
    .slice(0, 120);
  const href = URL.createObjectURL(blob);
  element("a", {href, download: `${name}.${extension}`}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function saveTable(table) {
  // Without the byte order mark, Excel does not read UTF-8.
  download(table, new Blob(["\ufeff", table.dataset.csv], {type: "text/csv"}), "csv");
}

// Badges are in pixels of the picture, which `toCanvas` maps. Their size is `scale` times their own.
function drawBadges(pen, badges, toCanvas, scale) {
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const [text, x, y, targetX, targetY, radius, colour] of badges) {
    const [endX, endY] = toCanvas(targetX, targetY),
      size = radius * scale;
    const [left, top] = [endX + (x - targetX) * scale, endY + (y - targetY) * scale];
    Object.assign(pen, {strokeStyle: INK, lineWidth: size / 8}).beginPath();
    pen.moveTo(left, top);
    pen.lineTo(endX, endY);
    pen.stroke();
    for (const [fillStyle, share] of [
      [INK, 0.95],
      [colour, 0.9],
      ["#fff", 0.72],
    ]) {
      Object.assign(pen, {fillStyle}).beginPath();
      pen.arc(left, top, size * share, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.font = `600 ${size * [1.2, 0.92, 0.65][text.length - 1]}px ${FONT}`;
    pen.fillStyle = INK;
    pen.fillText(text, left, top + size / 15);
  }
}

// Saves an image or a canvas under its titles, with any legend or colour ramp below it.
function savePicture(figure, source, {legend = [], ramp = null} = {}) {
  const line = 40,
    margin = 30,
    width = Math.max(source.width, 900);
  const caption = figure.querySelector("figcaption")?.textContent;
  const titles = [document.title, caption || (figure.closest("section") && titleOf(figure))].filter(Boolean);
  const columns = legend.length > 12 && width > 1200 ? 2 : 1,
    rows = Math.ceil(legend.length / columns) + (ramp ? 1 : 0);
  const top = margin + line * titles.length,
    bottom = top + source.height + line / 2;
  const canvas = element("canvas", {width: width + 2 * margin, height: bottom + line * rows + margin});
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(source, margin + (width - source.width) / 2, top);
  pen.textBaseline = "top";
  const write = (text, x, y, room, font = "24px") => {
    pen.font = `${font} ${FONT}`;
    pen.fillStyle = INK;
    pen.fillText(text, x, y, room);
  };
  titles.forEach((text, row) => write(text, margin, margin + line * row, width, row ? "24px" : "600 30px"));
  legend.forEach(([colour, text], place) => {
    const x = margin + (Math.floor(place / rows) * width) / columns,
      y = bottom + line * (place % rows);
    pen.fillStyle = colour;
    pen.fillRect(x, y, 24, 24);
    write(text, x + 36, y, width / columns - 50);
  });
  if (ramp) {
    const [lowest, colours, highest] = ramp,
      gradient = pen.createLinearGradient(200, 0, 500, 0);
    colours.forEach((colour, place) => gradient.addColorStop(place / (colours.length - 1), colour));
    pen.fillStyle = gradient;
    pen.fillRect(200, bottom, 300, 24);
    write(highest, 512, bottom, 170);
    pen.textAlign = "right";
    write(lowest, 188, bottom, 170);
  }
  canvas.toBlob(blob => download(figure, blob, "png"));
}

async function saveChart(figure, chart) {
  const size = {width: Math.max(chart.clientWidth, 700), height: chart.clientHeight};
  const image = element("img", {src: await Plotly.toImage(chart, {format: "png", scale: 2, ...size})});
  await image.decode();
  savePicture(figure, image);
}

function saveStillPicture(figure, details) {
  const image = figure.querySelector("img"),
    {width, height} = figure.querySelector("svg").viewBox.baseVal;
  const canvas = element("canvas", {width, height}),
    pen = canvas.getContext("2d");
  pen.drawImage(image, 0, 0, width, height);
  drawBadges(pen, details.badges, (x, y) => [x, y], 1);
  savePicture(figure, canvas, details);
}
