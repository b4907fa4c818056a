// The map that zooms, and names what is under the pointer.

const MOST_ZOOM = 400,
  MOST_OUTLINED = 5000;

function darker(colour) {
  return `rgb(${colour.match(/\w\w/g).map(hex => 0.78 * parseInt(hex, 16))})`;
}

class ZoomMap {
  constructor(figure, details, geometry, names, {looks, classes}) {
    const frame = figure.querySelector(".frame"),
      {width, height} = frame.querySelector("svg").viewBox.baseVal;
    Object.assign(this, {details, geometry, names, looks, classes, width, height, marked: [], showsBadges: true});
    Object.assign(this, {still: frame.querySelector("img"), zoom: 1, x: width / 2, y: height / 2});
    this.canvas = frame.appendChild(element("canvas", {tabIndex: 0}));
    this.canvas.setAttribute("role", "application");
    this.canvas.setAttribute("aria-label", "Map. Plus and minus zoom, the arrow keys move, and 0 shows it all.");
    this.tip = frame.appendChild(element("div", {className: "tip"}));
    this.tip.setAttribute("role", "status");
    this.listen();
    addButton(figure, "+", () => this.zoomBy(2), "Zoom in");
    addButton(figure, "\u2212", () => this.zoomBy(1 / 2), "Zoom out");
    addButton(figure, "Whole map", () => this.show([]));
    if (details.badges.length) {
      addButton(
        figure,
        "Numbers",
        () => {
          this.showsBadges = !this.showsBadges;
          this.redraw();
        },
        "Show or hide the numbers",
      );
    }
    addButton(figure, "Save picture", () => savePicture(figure, this.drawn(1.6 * width, true), details));
    new ResizeObserver(() => this.redraw()).observe(frame);
  }

  // How pixels of the still picture map to a canvas of this width.
  view(width) {
    const scale = (this.zoom * width) / this.width;
    return {scale, left: width / 2 - this.x * scale, top: (width * this.height) / this.width / 2 - this.y * scale};
  }

  moveTo(zoom, x, y) {
    const within = (value, side) => Math.min(Math.max(value, 0), side);
    this.zoom = Math.min(Math.max(zoom, 1), MOST_ZOOM);
    [this.x, this.y] =
      this.zoom > 1 ? [within(x, this.width), within(y, this.height)] : [this.width / 2, this.height / 2];
    this.canvas.classList.toggle("zoomed", this.zoom > 1);
    this.tip.textContent = "";
    // Drawing a large map takes a moment, so the last drawing is moved until the reader pauses.
    if (this.last) {
      const pen = this.canvas.getContext("2d"),
        now = this.view(this.canvas.width),
        then = this.last.view;
      const factor = now.scale / then.scale,
        {width, height} = this.last.image;
      pen.fillStyle = "#fff";
      pen.fillRect(0, 0, width, height);
      pen.drawImage(
        this.last.image,
        now.left - then.left * factor,
        now.top - then.top * factor,
        width * factor,
        height * factor,
      );
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.redraw(), Math.min(this.geometry.count / 100, 150));
  }

  // The point that stays put is given in pixels of the screen from the canvas's corner; by default its middle.
  zoomBy(factor, offsetX = this.canvas.clientWidth / 2, offsetY = this.canvas.clientHeight / 2) {
    const {scale, left, top} = this.view(this.canvas.clientWidth);
    const zoom = Math.min(this.zoom * factor, MOST_ZOOM),
      pull = 1 - this.zoom / zoom;
    this.moveTo(
      zoom,
      this.x + ((offsetX - left) / scale - this.x) * pull,
      this.y + ((offsetY - top) / scale - this.y) * pull,
    );
  }

  panBy(right, down) {
    const {scale} = this.view(this.canvas.clientWidth);
    this.moveTo(this.zoom, this.x + right / scale, this.y + down / scale);
  }

  // Outlines these features, and zooms to them with their surroundings.
  show(features) {
    this.marked = features.filter(feature => this.geometry.boxes[feature][0] < Infinity);
    const [west, north, east, south] = [Math.min, Math.min, Math.max, Math.max].map((extreme, side) =>
      this.marked.reduce(
        (most, feature) => extreme(most, this.geometry.boxes[feature][side]),
        side < 2 ? Infinity : -Infinity,
      ),
    );
    const least = (2 * this.width) / Math.sqrt(this.geometry.count); // about two features across
    const zoom =
      Math.min(this.width / Math.max(east - west, least), this.height / Math.max(south - north, least)) / 2.5;
    this.moveTo(this.marked.length ? zoom : 1, (west + east) / 2, (north + south) / 2);
  }

  redraw() {
    const image = this.drawn(this.canvas.clientWidth * Math.max(devicePixelRatio, 2));
    if (!image.width) return;
    this.last = {image, view: this.view(image.width)};
    Object.assign(this.canvas, {width: image.width, height: image.height}).getContext("2d").drawImage(image, 0, 0);
  }

  pointRadius(width) {
    return (
      ((this.geometry.radius * width) / this.width) *
      Math.min(Math.sqrt(this.zoom), Math.max(1, 6 / this.geometry.radius))
    );
  }

  drawn(width, isFine = false) {
    const image = element("canvas", {width, height: (width * this.height) / this.width}),
      pen = image.getContext("2d");
    const {geometry} = this,
      view = this.view(image.width),
      {scale, left, top} = view;
    const unit = image.width / this.width,
      radius = this.pointRadius(image.width);
    const seen = [-left, -top, image.width - left, image.height - top].map(
      (side, place) => (side + (place < 2 ? -radius : radius)) / scale,
    );
    const inView = [...geometry.boxes.keys()].filter(feature => geometry.meets(feature, ...seen));
    const isOutlined = inView.length <= MOST_OUTLINED;
    Object.assign(pen, {fillStyle: "#fff", lineJoin: "bevel"}).fillRect(0, 0, image.width, image.height);
    // From afar, the still picture of a crowded map looks the same, and is there at once.
    if (isOutlined || isFine || this.zoom > 2) inView.forEach(each => this.draw(pen, each, view, radius, isOutlined));
    else pen.drawImage(this.still, left, top, this.width * scale, this.height * scale);
    for (const [colour, thickness] of [
      ["#fff", 8],
      ["#000", 4],
    ]) {
      Object.assign(pen, {strokeStyle: colour, lineWidth: thickness * unit});
      for (const feature of this.marked) {
        geometry.trace(pen, feature, view, radius + 6 * unit);
        pen.stroke();
      }
    }
    if (this.showsBadges) drawBadges(pen, this.details.badges, (x, y) => [x * scale + left, y * scale + top], unit);
    return image;
  }

  draw(pen, feature, view, radius, isOutlined) {
    const dimension = this.geometry.dimension(feature),
      colour = this.looks[this.classes[feature]][0];
    this.geometry.trace(pen, feature, view, radius);
    pen.fillStyle = pen.strokeStyle = colour;
    pen.lineWidth = dimension === LINE ? 2 * radius : pen.canvas.width / this.width;
    if (dimension !== LINE) pen.fill("evenodd");
    if (dimension !== LINE && isOutlined) pen.strokeStyle = darker(colour);
    if (dimension !== POINT || isOutlined) pen.stroke(); // which also closes the seams between polygons
  }

  // The feature on top at a point of the screen, or else one within a few pixels; -1 for none.
  featureAt(offsetX, offsetY) {
    const pen = this.canvas.getContext("2d"),
      {geometry} = this,
      view = this.view(this.canvas.clientWidth);
    const radius = this.pointRadius(this.canvas.clientWidth),
      slack = 4;
    const x = (offsetX - view.left) / view.scale,
      y = (offsetY - view.top) / view.scale,
      reach = (radius + slack) / view.scale;
    let near = -1;
    pen.lineWidth = 2 * slack;
    for (let feature = geometry.count - 1; feature >= 0; feature--) {
      if (!geometry.meets(feature, x - reach, y - reach, x + reach, y + reach)) continue;
      geometry.trace(pen, feature, view, radius);
      if (geometry.dimension(feature) !== LINE && pen.isPointInPath(offsetX, offsetY, "evenodd")) return feature;
      if (near < 0 && pen.isPointInStroke(offsetX, offsetY)) near = feature;
    }
    return near;
  }

  nameAt(offsetX, offsetY) {
    const feature = this.featureAt(offsetX, offsetY),
      {clientWidth} = this.canvas,
      isLeft = offsetX < clientWidth / 2;
    this.tip.textContent = feature < 0 ? "" : `${this.names[feature]}\n${this.looks[this.classes[feature]][1]}`;
    const sides = isLeft
      ? {left: `${offsetX + 10}px`, right: ""}
      : {left: "", right: `${clientWidth - offsetX + 10}px`};
    Object.assign(this.tip.style, sides, {top: `${offsetY + 10}px`});
  }

  listen() {
    const {canvas} = this,
      STEP = 30;
    let held = null;
    canvas.onpointerdown = event => {
      held = event;
      canvas.setPointerCapture(event.pointerId);
      this.nameAt(event.offsetX, event.offsetY);
    };
    canvas.onpointermove = event => {
      if (!held || this.zoom === 1) this.nameAt(event.offsetX, event.offsetY);
      else if (held.pointerId === event.pointerId) {
        this.panBy(held.clientX - event.clientX, held.clientY - event.clientY);
        held = event;
      }
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      held = null;
    };
    canvas.onpointerleave = event => {
      if (event.pointerType === "mouse") this.tip.textContent = "";
    };
    canvas.onblur = () => {
      this.tip.textContent = "";
    };
    canvas.ondblclick = event => this.zoomBy(event.shiftKey ? 1 / 2 : 2, event.offsetX, event.offsetY);
    // The wheel scrolls the page, unless the reader has clicked the map or holds Ctrl.
    canvas.addEventListener(
      "wheel",
      event => {
        if (!event.ctrlKey && (document.activeElement !== canvas || (this.zoom === 1 && event.deltaY > 0))) return;
        event.preventDefault();
        this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8, event.offsetX, event.offsetY);
      },
      {passive: false},
    );
    const keys = {
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(1 / 2),
      0: () => this.show([]),
      ArrowLeft: () => this.panBy(-STEP, 0),
      ArrowRight: () => this.panBy(STEP, 0),
      ArrowUp: () => this.panBy(0, -STEP),
      ArrowDown: () => this.panBy(0, STEP),
    };
    canvas.onkeydown = event => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.zoom === 1 && event.key.startsWith("Arrow")) return;
      event.preventDefault();
      keys[event.key]();
      this.nameAt(canvas.clientWidth / 2, canvas.clientHeight / 2);
    };
  }
}
