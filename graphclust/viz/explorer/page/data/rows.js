// What the scene holds about one row.

import { dateText, rounded } from "../words.js";

export const rowName = (scene, row) => scene.names?.[row] ?? `row ${rowNumber(scene, row)}`;

/** The row's position in the result, which differs from ours if the page holds a sample. */
export const rowNumber = (scene, row) => scene.positions?.[row] ?? row;

export function numberText({ kind, values }, value, digits) {
  if (Number.isNaN(value)) return "";
  if (kind === "date") return dateText(value);
  return rounded(value, digits ?? (values instanceof Float32Array ? 7 : 15));
}

export function valueText(column, row, digits) {
  if (column.kind === "text") return column.values[row];
  if (column.kind === "category") return column.levels[column.values[row]] ?? "";
  return numberText(column, column.values[row], digits);
}

/** List the items of a basket, or the values of a sparse row with the largest first. */
export function entriesOf({ entries }, row) {
  if (!entries) return [];
  const { offsets, columns, values, names } = entries;
  const found = [];
  for (let place = offsets[row]; place < offsets[row + 1]; place++) {
    found.push({ name: names[columns[place]], value: values?.[place] });
  }
  return values ? found.sort((a, b) => Math.abs(b.value) - Math.abs(a.value)) : found;
}

export function neighborsOf({ neighbors: { ids, width } }, row) {
  return [...ids.subarray(row * width, (row + 1) * width)].filter((other) => other >= 0);
}

/** List the texts that can stand for a row, the most telling first. */
export function summariesOf(scene, row) {
  const own = scene.columns.filter((column) => !column.isExtra);
  const texts = own.filter((column) => column.kind === "text").map(({ values }) => values[row]);
  const items = entriesOf(scene, row).map(({ name }) => name);
  const cells = own
    .filter((column) => column.kind !== "text")
    .slice(0, 40)
    .map((column) => [column.name, valueText(column, row, 3)])
    .filter(([, value]) => value)
    .map((cell) => cell.join(": "));
  texts.sort((a, b) => b.length - a.length);
  return [...texts, items.join(", "), cells.join(" · ")].filter(Boolean);
}
