// What the colors mean, when they are not the clusters'. A click on a category selects its rows.

import { maskOf, packed } from "../data/arrays.js";
import { colorOf, css, N_SHADES, rangeOf, shadeOf } from "../data/colors.js";
import { numberText } from "../data/rows.js";
import { fill, h, swatch } from "../dom.js";
import { growingList } from "../panels/lists.js";
import { count } from "../words.js";

function categoryKeys(store, { name, levels, values, gap = "no value" }) {
  const sizes = new Int32Array(levels.length + 1);
  for (const code of values) sizes[code + 1]++;
  const codes = [...levels.keys(), -1].filter((code) => sizes[code + 1]);
  return growingList(codes, (code) => {
    const level = levels[code] ?? gap;
    const onclick = () => {
      const mask = packed(maskOf(values.length, (row) => values[row] === code));
      store.select({ mask, title: `${name}: ${level}` });
    };
    const size = h("span.gcl-count", {}, count(sizes[code + 1]));
    const color = swatch(css(colorOf(store, code)));
    return h("button.gcl-entry", { onclick }, color, h("span.gcl-line", {}, level), size);
  });
}

function rampKey(store, column) {
  const stops = [0, 0.25, 0.5, 0.75, 1].map((at) => css(shadeOf(store, at * (N_SHADES - 1))));
  const ends = rangeOf(column).map((value) => h("span", {}, numberText(column, value, 3)));
  const hasGaps = column.values.some(Number.isNaN);
  return [
    h("div.gcl-ramp", { style: { background: `linear-gradient(to right, ${stops.join(", ")})` } }),
    h("div.gcl-ends", {}, ends),
    hasGaps && h("div", {}, swatch(css(colorOf(store, -1))), ` ${column.gap ?? "no value"}`),
  ];
}

export function legend(store) {
  const element = h("details.gcl-legend.gcl-pane", { open: true });
  store.on(["coloring", "isDark"], () => {
    const column = store.coloring;
    element.hidden = !column;
    if (!column) return;
    const keys = column.kind === "category" ? categoryKeys : rampKey;
    fill(element, h("summary.gcl-line", {}, column.name), keys(store, column));
  });
  return element;
}
