// The explorer's page. It sets the model's `level` and `pick`, and draws its `cut` and `found`.
// Whatever comes from the data is written as textContent, never as markup.

const NOISE = -1;
const REACH = 14; // pixels within which the pointer means a row
const MARGIN = 20; // pixels
const LISTED_ROWS = 12;
const HELP = "Scroll to zoom, drag to move, shift-drag to select, double-click to reset.";

const FRAME = `
  <div class="gcl-top">
    <strong class="gcl-title"></strong>
    <label class="gcl-recut">
      Cut <input type="range" min="0" step="1"><span class="gcl-caption"></span>
    </label>
    <input type="search" placeholder="Search names and texts" aria-label="Search">
  </div>
  <div class="gcl-map"><canvas></canvas><div class="gcl-tip" hidden></div></div>
  <div class="gcl-side"><div class="gcl-detail"></div><div class="gcl-clusters"></div></div>
  <div class="gcl-status" role="status"></div>`;

const number = (count) => count.toLocaleString("en-US");
const rowCount = (count) => `${number(count)} row${count === 1 ? "" : "s"}`;
const clusterName = (label) => (label === NOISE ? "Noise" : `Cluster ${label}`);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const colorOf = ({ colors }, label) => colors.at(label < 0 ? -1 : label % (colors.length - 1));

/** The canvas: where each point is on it, and how it is painted. */
class Chart {
  labels = [];
  anchors = [];
  marked = null; // the selected points, if anything is selected
  box = null; // the corners of a box that is being dragged

  constructor(canvas, scene) {
    Object.assign(this, { canvas, scene, points: [...scene.x.keys()] });
    this.extent = [scene.x, scene.y].map((values) => values.reduce((a, b) => Math.max(a, b), 1e-9));
  }

  reset() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [wide, high] = this.extent;
    this.scale = Math.min((width - 2 * MARGIN) / wide, (height - 2 * MARGIN) / high);
    this.firstScale = this.scale;
    this.left = (width - this.scale * wide) / 2;
    this.bottom = (height + this.scale * high) / 2;
    this.repaint();
  }

  x(point) {
    return this.left + this.scale * this.scene.x[point];
  }

  y(point) {
    return this.bottom - this.scale * this.scene.y[point];
  }

  move(across, down) {
    this.left += across;
    this.bottom += down;
    this.repaint();
  }

  zoom(x, y, factor) {
    factor = Math.max(factor, (0.5 * this.firstScale) / this.scale);
    this.scale *= factor;
    this.move((this.left - x) * (factor - 1), (this.bottom - y) * (factor - 1));
  }

  nearest(x, y) {
    let [best, least] = [undefined, REACH ** 2];
    for (const point of this.points) {
      const square = (this.x(point) - x) ** 2 + (this.y(point) - y) ** 2;
      if (square < least) [best, least] = [point, square];
    }
    return best;
  }

  inside([x0, y0, x1, y1]) {
    const between = (value, a, b) => (value - a) * (value - b) <= 0;
    return this.points.filter((p) => between(this.x(p), x0, x1) && between(this.y(p), y0, y1));
  }

  repaint() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.paint());
  }

  paint() {
    const { canvas, marked } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = "#e6e6e6";
    for (const [tail, head] of this.scene.edges) {
      pen.beginPath();
      pen.moveTo(this.x(tail), this.y(tail));
      pen.lineTo(this.x(head), this.y(head));
      pen.stroke();
    }
    const room = Math.sqrt((width * height * this.scale) / this.firstScale / this.points.length);
    const radius = Math.min(5, Math.max(1, 0.18 * room));
    pen.globalAlpha = marked ? 0.25 : 1;
    this.paintDots(pen, this.points, radius);
    pen.globalAlpha = 1;
    if (marked) this.paintDots(pen, marked, marked.length < 200 ? Math.max(4, radius) : radius);
    if (this.anchors.length > 1 && this.points.length > 200) this.paintBadges(pen);
    if (this.box) {
      const [x0, y0, x1, y1] = this.box;
      pen.strokeStyle = "#333";
      pen.strokeRect(x0, y0, x1 - x0, y1 - y0);
    }
  }

  paintDots(pen, points, radius) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    // Changing the color is slow, so points are painted by color, with noise underneath.
    const byColor = new Map([[colorOf(this.scene, NOISE), []]]);
    for (const point of points) {
      const color = colorOf(this.scene, this.labels[point]);
      if (!byColor.has(color)) byColor.set(color, []);
      byColor.get(color).push(point);
    }
    for (const [color, group] of byColor) {
      pen.fillStyle = color;
      for (const point of group) {
        const [x, y] = [this.x(point), this.y(point)];
        if (x < 0 || y < 0 || x > width || y > height) continue;
        if (radius < 2) {
          pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
        } else {
          pen.beginPath();
          pen.arc(x, y, radius, 0, 2 * Math.PI);
          pen.fill();
        }
      }
    }
  }

  paintBadges(pen) {
    Object.assign(pen, { font: "11px sans-serif", textAlign: "center", lineWidth: 2 });
    const taken = [];
    for (const point of this.anchors) {
      const [x, y] = [this.x(point), this.y(point)];
      if (taken.some(([u, v]) => Math.hypot(x - u, y - v) < 20)) continue;
      taken.push([x, y]);
      pen.fillStyle = "white";
      pen.strokeStyle = colorOf(this.scene, this.labels[point]);
      pen.beginPath();
      pen.arc(x, y, 9, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
      pen.fillStyle = "#333";
      pen.fillText(this.labels[point], x, y + 4);
    }
  }
}

/** Turn the pointer's gestures into moves of the chart, and into calls of the handlers. */
function followPointer(chart, { onHover, onClick, onBox }) {
  const { canvas } = chart;
  let drag = null;
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    if (event.shiftKey) {
      event.preventDefault(); // or JupyterLab would select a range of cells
      document.activeElement.closest(".gcl input")?.blur();
    }
    canvas.setPointerCapture(event.pointerId);
    const start = [event.offsetX, event.offsetY];
    drag = { start, last: start, isBox: event.shiftKey, hasMoved: false };
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    onHover(drag ? undefined : chart.nearest(x, y), x, y);
    if (!drag) return;
    drag.hasMoved ||= Math.hypot(x - drag.start[0], y - drag.start[1]) > 3;
    if (drag.isBox) chart.box = [...drag.start, x, y];
    else chart.move(x - drag.last[0], y - drag.last[1]);
    drag.last = [x, y];
    chart.repaint();
  };
  canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
    if (drag?.hasMoved === false) onClick(chart.nearest(x, y));
    else if (chart.box) onBox(chart.inside(chart.box));
    canvas.onpointercancel();
  };
  canvas.onpointercancel = () => {
    drag = chart.box = null;
    chart.repaint();
  };
  canvas.onpointerleave = () => onHover();
  canvas.ondblclick = () => chart.reset();
  canvas.onwheel = (event) => {
    event.preventDefault();
    onHover();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    chart.zoom(event.offsetX, event.offsetY, Math.exp(-pixels / 400));
  };
}

/** Return the heading and the sections that say what is selected. */
function detailOf(scene, cut, pick, { points = [], total = 0 }) {
  const names = points.slice(0, LISTED_ROWS).map((point) => scene.names[point]);
  const rows = { Rows: points.length > LISTED_ROWS ? [...names, "…"] : names };
  if (!("cluster" in pick)) {
    const drawn = points.length < total ? `, ${number(points.length)} of them drawn` : "";
    return [`${rowCount(total)} selected${drawn}`, rows];
  }
  const heading = `${clusterName(pick.cluster)}: ${rowCount(cut.sizes.at(pick.cluster))}`;
  const profile = cut.profiles[pick.cluster];
  if (!profile) return [heading, rows];
  const { features, examples, nearest } = profile;
  const line = (values) => (values.length ? [values.join(", ")] : []);
  const sections = { "Set apart by": line(features), Typical: examples };
  return [heading, { ...sections, "Nearest clusters": line(nearest) }];
}

function render({ model, el }) {
  const root = element("div");
  root.className = "gcl mathjax_ignore tex2jax_ignore";
  root.dataset.lmSuppressShortcuts = "true"; // arrow keys move the slider, not JupyterLab's cursor
  root.innerHTML = FRAME;
  el.append(root);
  const part = (selector) => root.querySelector(selector);
  const [slider, search, tip] = ["[type=range]", "[type=search]", ".gcl-tip"].map(part);
  const scene = model.get("scene");
  const chart = new Chart(part("canvas"), scene);

  function send(name, value) {
    model.set(name, value);
    model.save_changes();
  }

  function pickCluster(cluster) {
    send("pick", cluster === undefined ? {} : { cluster, level: model.get("cut").level });
  }

  function showLevel() {
    slider.value = model.get("level");
    const isReady = model.get("cut").level === model.get("level");
    part(".gcl-caption").textContent = scene.captions[slider.value] + (isReady ? "" : " …");
  }

  function showCut() {
    const { title, labels, anchors, sizes, profiles } = model.get("cut");
    part(".gcl-title").textContent = title;
    const listed = [...profiles.keys(), ...(sizes.at(NOISE) ? [NOISE] : [])];
    const buttons = listed.map((label) => {
      const words = [label === NOISE ? "noise" : label, `(${number(sizes.at(label))})`];
      const button = element("button", [...words, profiles[label]?.name].join(" "));
      button.style.borderColor = colorOf(scene, label);
      button.onclick = () => pickCluster(label);
      return button;
    });
    part(".gcl-clusters").replaceChildren(...buttons);
    Object.assign(chart, { labels, anchors }).repaint();
    showLevel();
  }

  function showSelection() {
    const [cut, pick, found] = ["cut", "pick", "found"].map((name) => model.get(name));
    if (!("query" in pick) && !search.matches(":focus")) search.value = "";
    const isStale = "cluster" in pick && pick.level !== cut.level;
    chart.marked = Object.keys(pick).length && !isStale ? (found.points ?? []) : null;
    chart.repaint();
    const detail = part(".gcl-detail");
    detail.replaceChildren();
    if (!chart.marked) return;
    const [heading, sections] = detailOf(scene, cut, pick, found);
    detail.append(element("strong", heading));
    for (const [title, lines] of Object.entries(sections)) {
      if (lines.length) detail.append(element("small", title));
      detail.append(...lines.map((line) => element("div", line)));
    }
    part(".gcl-side").scrollTop = 0;
  }

  function showTip(point, x, y) {
    tip.hidden = point === undefined;
    if (tip.hidden) return;
    const heading = `${scene.names[point]} · ${clusterName(chart.labels[point])}`;
    tip.textContent = [heading, scene.texts[point]].join("\n");
    const { clientWidth: width, clientHeight: height } = chart.canvas;
    Object.assign(tip.style, {
      left: x < width / 2 ? `${x + 12}px` : "",
      right: x < width / 2 ? "" : `${width - x + 12}px`,
      top: y < height / 2 ? `${y + 12}px` : "",
      bottom: y < height / 2 ? "" : `${height - y + 12}px`,
    });
  }

  followPointer(chart, {
    onHover: showTip,
    onClick: (point) => pickCluster(chart.labels[point]),
    onBox: (points) => send("pick", { points }),
  });
  slider.max = scene.captions.length - 1;
  slider.oninput = () => send("level", slider.valueAsNumber);
  part(".gcl-recut").hidden = scene.captions.length < 2;
  let typing;
  search.oninput = () => {
    const query = search.value.trim();
    clearTimeout(typing);
    typing = setTimeout(() => send("pick", query ? { query } : {}), 200);
  };
  const sample = `A sample: ${number(scene.x.length)} of ${rowCount(scene.n_rows)} are drawn. `;
  part(".gcl-status").textContent = (scene.x.length < scene.n_rows ? sample : "") + HELP;

  model.on("change:level", showLevel);
  model.on("change:cut", showCut);
  model.on("change:pick", showSelection);
  model.on("change:found", showSelection);
  showCut();
  showSelection();
  const resizing = new ResizeObserver(() => chart.reset());
  resizing.observe(chart.canvas);
  return () => resizing.disconnect();
}

export default { render };
