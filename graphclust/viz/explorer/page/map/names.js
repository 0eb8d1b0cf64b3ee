// The clusters' names on the map. Those of finer levels join them as one zooms in.

import { remembered } from "../data/arrays.js";
import { colorOf, css } from "../data/colors.js";
import { idsOf, titleOf, typicalRows } from "../data/cuts.js";
import { nextSplit } from "../data/levels.js";
import { h } from "../dom.js";
import { picturesOf } from "../panels/pictures.js";
import { anchorsOf } from "./anchors.js";
import { freeSpace } from "./marks.js";

const MOST_CANDIDATES = 500;
const MOST_SHOWN = 60;
const LEAST_ZOOM_FOR_PARTS = 1.5;
const LEAST_SPREAD = 45; // pixels that a cluster must span before its parts are named
const [WIDEST, TEXT_LINE, PADDING, FACE] = [150, 15, 12, 34]; // pixels, as in the style sheet
const SPECK = 10; // a cluster so many times smaller than one of the same title goes unnamed
const MOST_LINES = 3;

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), {
  font: "600 12px system-ui, sans-serif",
});

const widthOf = (line) => Math.ceil(ruler.measureText(line).width);

/** Break a title into short lines, after its commas if it has any. */
function linesOf(text) {
  const lines = [];
  for (const part of text.split(text.includes(", ") ? /(?<=,) / : " ")) {
    const longer = `${lines.at(-1)} ${part}`;
    const fits =
      lines.length > 0 && (widthOf(longer) <= 0.85 * WIDEST || lines.length === MOST_LINES);
    lines.splice(lines.length - fits, 1, fits ? longer : part);
  }
  return lines;
}

/** Return the name of a cluster as a button, with its anchor and size. */
function tagOf(store, shuffled, cut, id, level) {
  const { scene } = store;
  const anchor = anchorsOf(cut, scene, shuffled)(id);
  const face = scene.pictures && !titleOf(cut, id) ? typicalRows(cut, scene)[id][0] : undefined;
  const isFiner = level !== undefined;
  const text = face === undefined ? titleOf(cut, id) || (isFiner ? "" : String(id)) : "";
  if (!anchor || !(text || face !== undefined)) return null;
  const lines = linesOf(text);
  const width = text ? Math.min(WIDEST, Math.max(...lines.map(widthOf))) + PADDING : FACE;
  const height = text ? TEXT_LINE * lines.length + 6 : FACE;
  const onclick = (event) => {
    if (isFiner) store.select({ level, clusters: [id] });
    else store.selectCluster(id, event.shiftKey || event.ctrlKey || event.metaKey);
  };
  const make = () => {
    const style = { width: `${width}px` };
    if (!isFiner && !store.coloring) style.borderColor = css(colorOf(store, id));
    const properties = { onclick, style, tabIndex: -1, "data-id": id, title: text };
    const content = text
      ? lines.map((line) => h("div.gcl-line", {}, `${line} `))
      : picturesOf(scene, face);
    return h(isFiner ? "button.gcl-name.gcl-finer" : "button.gcl-name", properties, content);
  };
  return { ...anchor, width, height, text, make, size: cut.sizes[id] };
}

/** List where a name may stand, best first. It stands beside a small cluster, which it would hide. */
function cornersOf({ width, height }, [x, y], spread, camera) {
  const [down, across] = [spread + height / 2 + 6, spread + width / 2 + 6];
  const isSmall = spread < 0.6 * height;
  const shifts = isSmall ? [-down, down] : [0, -spread, spread];
  const centers = shifts.map((shift) => [x, y + shift]);
  const aside = isSmall ? across : width / 2 + 20;
  centers.push([x - aside, y], [x + aside, y], [x - aside, y + down]);
  const within = (start, size, room) => Math.max(2, Math.min(room - size - 2, start - size / 2));
  return centers
    .filter(([, middle]) => middle >= height / 2 && middle + height / 2 <= camera.height)
    .map(([center, middle]) => [within(center, width, camera.width), middle - height / 2]);
}

export class Names {
  element = h("div.gcl-names");

  constructor(store, shuffled) {
    Object.assign(this, { store, shuffled });
    store.on(["cut", "isDark", "coloring"], () => this.#forget());
  }

  #forget() {
    const { store, shuffled } = this;
    const { cut, scene, level } = store;
    const ids = idsOf(cut).sort((a, b) => cut.sizes[b] - cut.sizes[a]);
    const cutOf = (node) => (node.isOwn ? cut : scene.levels[node.level].cut);
    this.roots = ids.slice(0, MOST_CANDIDATES).map((id) => ({ id, level, isOwn: true }));
    this.anchor = (node) => anchorsOf(cutOf(node), scene, shuffled)(node.id);
    this.tag = remembered((node) =>
      tagOf(store, shuffled, cutOf(node), node.id, node.isOwn ? undefined : node.level),
    );
    this.parts = remembered((node) => nextSplit(scene, node)?.parts ?? []);
    this.button = remembered((tag) => tag.make());
  }

  /** Place as many names as fit without touching, the coarse and large clusters first. */
  place(camera, taken) {
    const [claim, shown, texts, queue] = [freeSpace(taken), new Set(), new Map(), [...this.roots]];
    const most = Math.min(MOST_SHOWN, (camera.width * camera.height) / 9000);
    const isClose = camera.zoom >= LEAST_ZOOM_FOR_PARTS;
    for (const node of queue) {
      if (shown.size >= most) break;
      const spread = (this.anchor(node)?.spread ?? 0) * camera.scale;
      if (isClose && spread >= LEAST_SPREAD) queue.push(...this.parts(node));
      const tag = this.tag(node);
      if (!tag || texts.get(tag.text) > (node.isOwn ? SPECK * tag.size : 0)) continue;
      const [x, y] = camera.pixelOf(tag.x, tag.y);
      if (!camera.sees([x, y])) continue;
      const fits = ([left, top]) => claim(left, top, tag.width + 3, tag.height + 2);
      const [left, top] = cornersOf(tag, [x, y], spread, camera).find(fits) ?? [];
      if (top === undefined) continue;
      const button = this.button(tag);
      button.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
      if (!button.isConnected) this.element.append(button);
      shown.add(button);
      if (tag.text) texts.set(tag.text, tag.size);
    }
    for (const button of [...this.element.children]) if (!shown.has(button)) button.remove();
  }
}
