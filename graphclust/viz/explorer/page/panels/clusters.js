// The pane that lists the clusters of the cut, or the tree of all levels.

import { colorOf, css } from "../data/colors.js";
import { idsOf, NOISE } from "../data/cuts.js";
import { fill, h, keepingFocus } from "../dom.js";
import { clusterEntry } from "./entries.js";
import { growingList } from "./lists.js";
import { levelTree } from "./tree.js";

function isPicked({ pick }, { dataset }) {
  const isOfLevel = dataset.level === pick?.level?.toString();
  return isOfLevel && Boolean(pick?.clusters?.includes(Number(dataset.id)));
}

function clusterList(store) {
  const { cut, scene, coloring } = store;
  return growingList([...idsOf(cut), ...(cut.nNoise ? [NOISE] : [])], (id) => {
    const onclick = ({ shiftKey, ctrlKey, metaKey }) => {
      store.selectCluster(id, shiftKey || ctrlKey || metaKey);
    };
    const color = !coloring && css(colorOf(store, id));
    const entry = clusterEntry(scene, cut, id, { color, showsId: true, onclick });
    entry.setAttribute("aria-pressed", isPicked(store, entry));
    return entry;
  });
}

export function clustersPane(store) {
  const content = h("div.gcl-scroll");
  const views = { Clusters: clusterList, Tree: levelTree };
  const tabs = Object.keys(views).map((name) => h("button", { onclick: () => show(name) }, name));
  const bar = h("div.gcl-tabs", { hidden: store.scene.levels.length < 2 }, tabs);
  const pane = h("div.gcl-clusters.gcl-pane", { tabIndex: -1 }, bar, content);
  let shown = "Clusters";

  function markPicked() {
    for (const entry of content.querySelectorAll(".gcl-cluster")) {
      entry.setAttribute("aria-pressed", isPicked(store, entry));
    }
  }

  function show(name = shown) {
    shown = name;
    for (const tab of tabs) tab.setAttribute("aria-pressed", tab.textContent === name);
    keepingFocus(pane, () => fill(content, views[name](store)));
    markPicked();
  }

  store.on(["cut", "isDark", "coloring"], show);
  store.on(["pick"], markPicked);
  return pane;
}
