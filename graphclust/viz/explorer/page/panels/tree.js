// The levels as a tree that opens and closes. It starts open down to the slider's level.

import { nextSplit, partsIn, rootsOf } from "../data/levels.js";
import { fill, h } from "../dom.js";
import { percent } from "../words.js";
import { clusterEntry } from "./entries.js";
import { growingList } from "./lists.js";

const MEANING = "The confidence that the parts of this cluster are different classes";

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
  const entry = clusterEntry(scene, cuts[level], id, { onclick });
  entry.dataset.level = level;
  const split = nextSplit(scene, node);
  if (!split) return h("div.gcl-node", {}, h("span.gcl-toggle"), entry);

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
  const confidence =
    Number.isFinite(split.confidence) &&
    h("span.gcl-confidence", { title: MEANING }, percent(split.confidence));
  if (confidence) confidence.style.setProperty("--share", percent(split.confidence));
  return h("div", {}, h("div.gcl-node", {}, toggle, entry, confidence), parts);
}

export function levelTree(store) {
  const { scene } = store;
  const cuts = scene.levels.map((_, level) => namedCut(store, level));
  const hasConfidence = scene.levels.some(({ confidence }) => confidence);
  return [
    hasConfidence && h("p.gcl-muted", {}, "A percentage is the confidence of that split."),
    growingList(rootsOf(scene), (node) => branch(store, cuts, node)),
  ];
}
