// Colors, as [red, green, blue], and which row gets which.

import { remembered } from "./arrays.js";

// Stops along viridis, by Smith and van der Walt (CC0).
const RAMP = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
export const N_SHADES = 64;
const LEAST_LIGHTNESS = 125; // of 255, for a color to show on a dark ground
const SAMPLED_VALUES = 20_000;

export const css = (color) => `rgb(${color.map(Math.round).join(" ")})`;

export const mixed = (from, to, share) => from.map((value, i) => value + share * (to[i] - value));

export const grayOf = (isDark) => (isDark ? [92, 96, 104] : [190, 190, 190]);

/** The color of a cluster or a category. In the light theme it is the same as in plots. */
export function colorOf({ scene: { palette }, isDark }, id) {
  if (id < 0) return grayOf(isDark);
  const color = palette[id % palette.length];
  const lightness = 0.3 * color[0] + 0.59 * color[1] + 0.11 * color[2];
  if (!isDark || lightness >= LEAST_LIGHTNESS) return color;
  return mixed(color, [255, 255, 255], (LEAST_LIGHTNESS - lightness) / (255 - lightness));
}

/** High values stand out: they are dark on a light ground, and light on a dark one. */
export function shadeOf({ isDark }, shade) {
  const share = shade / (N_SHADES - 1);
  const place = (RAMP.length - 1) * (isDark ? 0.15 + 0.85 * share : 0.95 * (1 - share));
  const stop = Math.min(Math.floor(place), RAMP.length - 2);
  return mixed(RAMP[stop], RAMP[stop + 1], place - stop);
}

/** The values at the ends of the ramp. The outer hundredths would squeeze all the others. */
export const rangeOf = remembered(({ values }) => {
  const known = values.filter(Number.isFinite);
  const step = Math.ceil(known.length / SAMPLED_VALUES);
  const sorted = known.filter((_, place) => place % step === 0).sort();
  const cut = Math.floor(sorted.length / 100);
  const [low, high] = [sorted[cut], sorted.at(-1 - cut)];
  return low < high ? [low, high] : [sorted[0] ?? NaN, sorted.at(-1) ?? NaN];
});

/** Give each row a code, which is -1 for gray, and say which color a code has. */
export function paintOf(store) {
  const { coloring, cut } = store;
  if (!coloring || coloring.kind === "category") {
    const nCodes = (coloring?.levels ?? cut.sizes).length;
    return {
      codes: coloring?.values ?? cut.labels,
      nCodes,
      colorOfCode: (id) => colorOf(store, id),
    };
  }
  const [{ values }, [low, high]] = [coloring, rangeOf(coloring)];
  const codes = new Int8Array(values.length);
  values.forEach((value, row) => {
    const shade = Math.floor((N_SHADES * (value - low)) / (high - low || 1));
    codes[row] = Number.isNaN(value) ? -1 : Math.max(0, Math.min(N_SHADES - 1, shade));
  });
  const colorOfCode = (shade) => (shade < 0 ? grayOf(store.isDark) : shadeOf(store, shade));
  return { codes, nCodes: N_SHADES, colorOfCode };
}

/** Turn an item, or a column of a sparse matrix, into a column to color by. */
export function columnOfEntry({ entries: { names, offsets, columns, values } }, wanted) {
  const nRows = offsets.length - 1;
  const found = values ? new Float32Array(nRows).fill(NaN) : new Int8Array(nRows).fill(-1);
  for (let row = 0; row < nRows; row++) {
    for (let place = offsets[row]; place < offsets[row + 1]; place++) {
      if (columns[place] === wanted) found[row] = values ? values[place] : 0;
    }
  }
  const name = names[wanted];
  if (values) return { name, kind: "number", values: found, gap: "0" };
  return { name, kind: "category", levels: ["with it"], values: found, gap: "without it" };
}
