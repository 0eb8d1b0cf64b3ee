// The levels as a tree that opens and closes. It starts open down to the slider's level.

import { colorOf, css } from "../data/colors.js";
import { nextSplit, partsIn, rootsOf } from "../data/levels.js";
import { fill, h } from "../dom.js";
import { percent } from "../words.js";
import { clusterEntry } from "./entries.js";
import { growingList } from "./lists.js";

const MEANING = "The confidence that the parts of this cluster are different classes";

const hasConfidence = ({ levels }) => levels.some(({ confidence }) => confidence);

function confidenceBar(confidence) {
  const share = Number.isFinite(confidence) ? percent(confidence) : "";
  const bar = h("span.gcl-confidence", { title: MEANING }, share);
  bar.style.setProperty("--share", share);
  return bar;
}

/** The level's own cut, with the names given since to clusters that are still the same. */
function namedCut(store, level) {
  const [{ cut }, shown] = [store.scene.levels[level], store.cut];
  if (level !== store.level || cut === shown) return cut;
  const names = cut.names.map((name, id) =>
    shown.sizes[id] === cut.sizes[id] ? shown.names[id] : name,
  );
  return { ...cut, names };
}

/** Follow a cluster toward the slider's level for as long as it stays in one piece. */
function latest({ scene, level: last }, { level, id }) {
  const parts = level < last ? partsIn(scene, level + 1, id) : [];
  if (parts.length !== 1) return { level, id };
  return latest({ scene, level: last }, { level: level + 1, id: parts[0] });
}

function branch(store, cuts, first) {
  const node = latest(store, first);
  const [{ scene }, { level, id }] = [store, node];
  const onclick = () => store.select({ level, clusters: [id] });
  const color = level === store.level && !store.coloring && css(colorOf(store, id));
  const entry = clusterEntry(scene, cuts[level], id, { color, onclick });
  entry.dataset.level = level;
  const split = nextSplit(scene, node);
  const confidence = hasConfidence(scene) && confidenceBar(split?.confidence);
  if (!split) return h("div.gcl-node", {}, h("span.gcl-toggle"), entry, confidence);

  const parts = h("div.gcl-parts", { role: "group" });
  const toggle = h("button.gcl-toggle", { tabIndex: -1, "aria-label": "Open or close" });
  const open = (isOpen) => {
    for (const button of [toggle, entry]) button.setAttribute("aria-expanded", isOpen);
    fill(parts, isOpen && growingList(split.parts, (part) => branch(store, cuts, part)));
  };
  toggle.onclick = () => open(!parts.firstChild);
  entry.onkeydown = (event) => {
    if (event.key === "ArrowRight" || event.key === "ArrowLeft") open(event.key === "ArrowRight");
  };
  open(split.parts[0].level <= store.level);
  return h("div", {}, h("div.gcl-node", {}, toggle, entry, confidence), parts);
}

export function levelTree(store) {
  const { scene } = store;
  const cuts = scene.levels.map((_, level) => namedCut(store, level));
  return [
    hasConfidence(scene) && h("p.gcl-muted", {}, "With the confidence of each split"),
    growingList(rootsOf(scene), (node) => branch(store, cuts, node)),
  ];
}
