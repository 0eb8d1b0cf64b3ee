// A row in brief, as lists and the tooltip show it.

import { colorOf, css } from "../data/colors.js";
import { spansOf } from "../data/query.js";
import { rowName, summariesOf, valueText } from "../data/rows.js";
import { h, swatch } from "../dom.js";
import { picturesOf } from "./pictures.js";

const [EXCERPT, LEAD_IN] = [220, 36]; // characters

/** Return a text as strings and <mark> elements, which hold the search's matches. */
export function withMarks({ selection }, text) {
  const parts = [];
  let done = 0;
  for (const [start, end] of spansOf(text, selection?.terms ?? [])) {
    parts.push(text.slice(done, start), h("mark", {}, text.slice(start, end)));
    done = end;
  }
  return [...parts, text.slice(done)];
}

/** Return the words around the first match, or else the row's opening. */
function excerptOf({ scene, selection }, row) {
  const summaries = summariesOf(scene, row);
  for (const text of summaries) {
    const [span] = spansOf(text, selection?.terms ?? []);
    if (!span) continue;
    if (span[0] <= LEAD_IN) return text.slice(0, EXCERPT);
    const leadIn = text.slice(span[0] - LEAD_IN, span[0]).replace(/^\S*\s/, "");
    return `… ${leadIn}${text.slice(span[0], span[0] + EXCERPT)}`;
  }
  return summaries[0]?.slice(0, EXCERPT) ?? "";
}

export function rowCard(store, row) {
  const { scene, cut, coloring } = store;
  const name = h("span.gcl-line", {}, withMarks(store, rowName(scene, row)));
  const value = coloring && h("span.gcl-count", {}, valueText(coloring, row, 3));
  const color = !coloring && swatch(css(colorOf(store, cut.labels[row])));
  const excerpt = excerptOf(store, row);
  const words = h(
    "span.gcl-words",
    {},
    h("span.gcl-row-name", {}, color, name, value),
    excerpt && h("span.gcl-excerpt", {}, withMarks(store, excerpt)),
  );
  return h("span.gcl-card", {}, scene.pictures && picturesOf(scene, row), words);
}

/** A button that opens a row, and points at it on the map. */
export function rowEntry(store, row) {
  const point = () => store.set({ pointed: row });
  const leave = () => store.set({ pointed: null });
  const properties = {
    onclick: () => store.set({ row, pointed: null }),
    onpointerenter: point,
    onfocus: point,
    onpointerleave: leave,
    onblur: leave,
    "data-row": row,
  };
  const { scene } = store;
  if (scene.pictures && !scene.columns.some(({ kind }) => kind === "text")) {
    const title = rowName(scene, row);
    return h("button.gcl-entry.gcl-row.gcl-tile", { ...properties, title }, picturesOf(scene, row));
  }
  return h("button.gcl-entry.gcl-row", properties, rowCard(store, row));
}
