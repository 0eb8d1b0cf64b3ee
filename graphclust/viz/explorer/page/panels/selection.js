// The pane that says what is selected, and lists all of its rows.

import { everyRow } from "../data/arrays.js";
import { colorOf, css } from "../data/colors.js";
import { idsOf, NOISE, nameOf, nearestClusters, titleOf, typicalFirst } from "../data/cuts.js";
import { fill, h, keepingFocus } from "../dom.js";
import { count, counted, percent } from "../words.js";
import { rowEntry } from "./cards.js";
import { editor } from "./editing.js";
import { growingList } from "./lists.js";

const N_NEAREST = 3;
const N_SHARES = 20;

const fact = (title, ...content) => h("p", {}, h("span.gcl-muted", {}, `${title} `), content);

export const link = (text, onclick) => h("button.gcl-link", { onclick }, text);

function headingOf({ pick, selection, scene }) {
  if (!pick) return `${scene.positions ? "A sample of" : "All"} ${counted(scene.x.length, "row")}`;
  const rows = counted(selection.total, "row");
  if (pick.title) return `${pick.title} (${rows})`;
  if (!pick.clusters) return `${rows} selected`;
  const [id, ...others] = pick.clusters;
  if (others.length) return `${pick.clusters.length} clusters: ${rows}`;
  if (id === NOISE) return `Noise: ${rows}`;
  const level = pick.level === undefined ? "" : ` of ${idsOf(scene.levels[pick.level].cut).length}`;
  return `Cluster ${id}${level}: ${rows}`;
}

/** Say whatever makes the count less than the whole truth. */
function caveatsOf(store) {
  const { scene, pick, selection } = store;
  const note = (...content) => h("p.gcl-muted", {}, content);
  const [drawn, all] = [count(scene.nDrawn), counted(scene.nRows, "row")];
  const notes = [];
  if (selection.nPartial) {
    const more = `${count(selection.nPartial)} more inside longer words. `;
    notes.push(
      note(
        more,
        link("Include", () => store.select({ ...pick, isLoose: true })),
      ),
    );
  }
  if (selection.hasParts) notes.push(note("Parts of longer words count as matches."));
  if (pick.isRegion && scene.nDrawn < scene.nRows) {
    notes.push(note(`A region holds only drawn rows, and ${drawn} of ${all} are drawn.`));
  } else if (scene.positions && !pick.clusters) {
    notes.push(note(`This covers only the sample: ${count(scene.x.length)} of ${all}.`));
  } else if (selection.total > selection.rows.length) {
    notes.push(note(`The sample holds ${count(selection.rows.length)} of them.`));
  }
  if (pick.query && !scene.hasContent) notes.push(note("This page was saved without the rows."));
  return notes;
}

/** Show which clusters, or which categories of the coloring, the rows fall into. */
function sharesOf(store) {
  const { pick, selection, coloring, cut } = store;
  const [{ rows }, isByCategory] = [selection, coloring?.kind === "category" && !pick.title];
  if (rows.length < 2 || (pick.clusters && !isByCategory)) return null;
  const [codes, sizes] = [isByCategory ? coloring.values : cut.labels, new Map()];
  for (const row of rows) sizes.set(codes[row], (sizes.get(codes[row]) ?? 0) + 1);
  const name = (code) =>
    isByCategory
      ? `${coloring.name}: ${coloring.levels[code] ?? coloring.gap ?? "no value"}`
      : nameOf(cut, code);
  const largest = [...sizes].sort((a, b) => b[1] - a[1]).slice(0, N_SHARES);
  const words = ([code, size]) => `${percent(size / rows.length)} ${name(code)}`;
  const part = (share) => {
    const style = {
      width: `${(100 * share[1]) / rows.length}%`,
      background: css(colorOf(store, share[0])),
    };
    return h("span", { style, title: words(share) });
  };
  return [
    h("div.gcl-shares", {}, largest.map(part)),
    h("div.gcl-line.gcl-muted", {}, words(largest[0])),
  ];
}

function clusterFacts(store) {
  const { pick, pickedCut: cut, scene, selection } = store;
  const [id, ...others] = pick.clusters;
  if (others.length || id === NOISE) return [editor(store, [])];
  const nearest = nearestClusters(cut, scene, id, selection.rows);
  const links = nearest
    .slice(0, N_NEAREST)
    .map((other, place) => [
      place ? "; " : "",
      link(nameOf(cut, other), () => store.select({ ...pick, clusters: [other] })),
    ]);
  return [
    titleOf(cut, id) && h("p.gcl-cluster-title", {}, titleOf(cut, id)),
    editor(store, nearest),
    cut.features[id].length > 0 && fact("Set apart by", cut.features[id].join(", ")),
    links.length > 0 && fact("Nearest", ...links.flat()),
  ];
}

/** Return the rows in the order of the list, and the words for that order. */
function listedRows({ scene, pick, selection, coloring, pickedCut }) {
  const rows = selection?.rows ?? everyRow(scene);
  if (coloring && coloring.kind !== "category") {
    const key = (row) => (Number.isNaN(coloring.values[row]) ? -Infinity : coloring.values[row]);
    return [rows.slice().sort((a, b) => key(b) - key(a)), `By ${coloring.name}, highest first`];
  }
  const isTypical = pick?.clusters && !pick.clusters.includes(NOISE) && scene.neighbors.width;
  return isTypical ? [typicalFirst(pickedCut, scene, rows), "Typical rows first"] : [rows, ""];
}

export function selectionPane(store) {
  const pane = h("div.gcl-detail.gcl-pane.gcl-scroll", { tabIndex: -1 });
  const show = () => {
    if (store.isTyping) return fill(pane, h("div.gcl-about", {}, h("strong", {}, "Searching…")));
    const { pick } = store;
    const [rows, order] = listedRows(store);
    const clear = { onclick: () => store.select(null), "aria-label": "Clear the selection" };
    const heading = h("strong.gcl-heading", { role: "status" }, headingOf(store));
    const about = h(
      "div.gcl-about",
      {},
      h("div.gcl-bar", {}, heading, pick && h("button.gcl-icon", clear, "×")),
      pick?.clusters && clusterFacts(store),
      pick && caveatsOf(store),
      pick && sharesOf(store),
      order && h("p.gcl-muted", {}, order),
    );
    store.listed = rows;
    fill(
      pane,
      about,
      growingList(rows, (row) => rowEntry(store, row)),
    );
    pane.scrollTop = 0;
  };
  store.on(["cut", "selection", "coloring", "isDark", "isTyping"], () => keepingFocus(pane, show));
  return pane;
}
