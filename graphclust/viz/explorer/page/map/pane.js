// The map: its layers, when they are painted, and what a click on them means.

import { packed } from "../data/arrays.js";
import { paintOf } from "../data/colors.js";
import { nameOf } from "../data/cuts.js";
import { fill, h } from "../dom.js";
import { rowCard } from "../panels/cards.js";
import { Camera } from "./camera.js";
import { Dots } from "./dots.js";
import { followGestures, ZOOM_STEP } from "./gestures.js";
import { maskInside, rowAt } from "./hits.js";
import { legend } from "./legend.js";
import { drawMarks } from "./marks.js";
import { Names } from "./names.js";

const REACH = { mouse: 12, touch: 22 }; // pixels within which the pointer means a row
const [SLOW_PAINT, REST, HINT_TIME] = [12, 120, 1500]; // milliseconds
const MAP_LABEL = "Map of the rows. Arrow keys move it, plus and minus zoom, and 0 resets.";

/** Paints each layer at most once in a frame. */
class Layers {
  hovered = null;
  lasso = null;
  covers = []; // elements that lie over the map
  taken = []; // their boxes and those of the names
  #stale = new Set();
  #painted = null; // the camera's frame at the last painting of the dots, and what that cost

  constructor(store) {
    this.store = store;
    this.camera = new Camera(store.scene.extent, () => this.refresh("view"));
    this.dots = new Dots(h("canvas.gcl-dots"), store.scene);
    this.marks = h("canvas");
    this.names = new Names(store, this.dots.rows);
  }

  refresh(part) {
    this.#stale.add(part);
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => this.#paint());
  }

  #paint() {
    const { store, camera, dots } = this;
    const stale = this.#stale;
    if (!camera.width || !camera.height || !dots.canvas.isConnected) return;
    if (stale.has("colors")) {
      const ground = getComputedStyle(dots.canvas).backgroundColor.match(/\d+/g).map(Number);
      dots.dye(paintOf(store), store.selection?.mask, ground.slice(0, 3), store.isDark);
    }
    if (stale.has("colors") || stale.has("dots")) this.#paintDots();
    else if (stale.has("view")) this.#moveDots();
    if (stale.has("colors") || stale.has("view")) {
      this.taken = this.covers.map((it) => [
        it.offsetLeft,
        it.offsetTop,
        it.offsetWidth,
        it.offsetHeight,
      ]);
      this.names.place(camera, this.taken);
    }
    drawMarks(this.marks, store, camera, this);
    stale.clear();
  }

  #paintDots() {
    const start = performance.now();
    this.dots.paint(this.camera);
    this.dots.canvas.style.transform = "";
    this.#painted = { ...this.camera.frame, cost: performance.now() - start };
  }

  /** If painting takes too long for a smooth move, slide the old picture until the move ends. */
  #moveDots() {
    const [old, now] = [this.#painted, this.camera.frame];
    if (old.cost < SLOW_PAINT) return this.#paintDots();
    const factor = now.scale / old.scale;
    const [across, down] = [now.left - factor * old.left, now.bottom - factor * old.bottom];
    this.dots.canvas.style.transform = `translate(${across}px, ${down}px) scale(${factor})`;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refresh("dots"), REST);
  }
}

function showTip(tip, { store, camera }, row, [x, y]) {
  const { width, height } = camera;
  fill(tip, rowCard(store, row), h("div.gcl-muted", {}, nameOf(store.cut, store.cut.labels[row])));
  const left = x < width / 2 ? x + 14 : x - 14 - tip.offsetWidth;
  const top = y < height / 2 ? y + 14 : y - 14 - tip.offsetHeight;
  tip.style.transform = `translate(${Math.max(0, Math.min(width - tip.offsetWidth, left))}px, ${top}px)`;
}

function tool(symbol, label, onclick) {
  return h("button", { title: label, "aria-label": label, onclick }, symbol);
}

export function mapPane(store, signal) {
  const [{ scene }, layers] = [store, new Layers(store)];
  const { camera } = layers;
  const tip = h("div.gcl-tip", { hidden: true });
  const hint = h("div.gcl-hint", { hidden: true }, "Hold Ctrl or ⌘ while you scroll to zoom");
  const properties = { tabIndex: 0, role: "application", "aria-label": MAP_LABEL };
  const surface = h("div.gcl-surface", properties, layers.dots.canvas, layers.marks);
  surface.append(layers.names.element);
  const isLassoing = () => surface.classList.contains("gcl-lassoing");
  const setLassoing = (isOn) => {
    lasso.setAttribute("aria-pressed", surface.classList.toggle("gcl-lassoing", isOn));
  };
  const lasso = tool("◌", "Select a region", () => setLassoing(!isLassoing()));
  const hit = (pixel, reach) => rowAt(scene, camera, pixel, reach, store.selection?.mask);
  let hintTimer, beforeClick;

  followGestures(surface, camera, {
    ownsWheel: !store.askPython,
    isLassoing,
    onScroll() {
      hint.hidden = false;
      clearTimeout(hintTimer);
      hintTimer = setTimeout(() => Object.assign(hint, { hidden: true }), HINT_TIME);
    },
    onHover(pixel) {
      const row = pixel && hit(pixel, REACH.mouse);
      tip.hidden = row === null;
      if (row !== null) showTip(tip, layers, row, pixel);
      if (row !== layers.hovered) Object.assign(layers, { hovered: row }).refresh("marks");
    },
    onOutline: (corners) => Object.assign(layers, { lasso: corners }).refresh("marks"),
    onRegion(corners) {
      store.select({ mask: packed(maskInside(scene, camera, corners)), isRegion: true });
      setLassoing(false);
    },
    onClick(pixel, event) {
      const row = hit(pixel, REACH[event.pointerType] ?? REACH.mouse);
      const isAdded = event.shiftKey || event.ctrlKey || event.metaKey;
      if (row === null) store.select(null);
      else if (store.selection?.mask[row] && !isAdded) store.set({ row });
      else store.selectCluster(store.cut.labels[row], isAdded);
    },
  });
  // A double-click begins with a click, whose effect is taken back.
  surface.onmousedown = ({ detail }) => {
    if (detail === 1)
      beforeClick = { pick: store.pick, selection: store.selection, row: store.row };
  };
  surface.ondblclick = ({ target }) => {
    if (target.closest("button")) return;
    store.set(beforeClick ?? {});
    camera.reset();
  };

  store.on(["cut", "selection", "coloring", "isDark"], () => layers.refresh("colors"));
  store.on(["pointed", "row"], () => layers.refresh("marks"));
  store.on(["row"], () => {
    const point = [scene.x[store.row], scene.y[store.row]];
    if (Number.isFinite(point[0]) && !camera.sees(camera.pixelOf(...point))) camera.look(point);
  });
  const resizing = new ResizeObserver(() => {
    camera.resize(surface.clientWidth, surface.clientHeight);
    layers.refresh("dots");
  });
  resizing.observe(surface);
  signal.addEventListener("abort", () => resizing.disconnect());

  const tools = h(
    "div.gcl-tools",
    {},
    tool("+", "Zoom in", () => camera.zoomBy(ZOOM_STEP)),
    tool("−", "Zoom out", () => camera.zoomBy(1 / ZOOM_STEP)),
    tool("⌂", "Show the whole map", () => camera.reset()),
    lasso,
  );
  const axes = scene.axes && h("div.gcl-axes", {}, `→ ${scene.axes[0]}   ↑ ${scene.axes[1]}`);
  layers.covers = [tools, legend(store)];
  return h("div.gcl-map", {}, surface, layers.covers, axes, hint, tip);
}
