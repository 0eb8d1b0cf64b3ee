// Finding the rows that hold every term of a query, in names, texts, categories or items.

import { marked, maskOf } from "./arrays.js";
import { termsOf } from "./query.js";
import { rowNumber, valueText } from "./rows.js";

function testOfColumn(column, term) {
  if (column.kind !== "category") return (row) => term.find(valueText(column, row));
  const isFound = column.levels.map((level) => term.find(level));
  return (row) => isFound[column.values[row]];
}

function testOfEntries({ names, offsets, columns }, term) {
  const isFound = maskOf(names.length, (column) => term.find(names[column]));
  return (row) => {
    for (let place = offsets[row]; place < offsets[row + 1]; place++) {
      if (isFound[columns[place]]) return true;
    }
    return false;
  };
}

/** Numbers and dates are searched only where the term names their column. */
function testsOf({ names, columns, entries }, term) {
  if (term.column) return [testOfColumn(term.column, term)];
  const worded = columns.filter(({ kind }) => kind === "text" || kind === "category");
  return [
    names && ((row) => term.find(names[row])),
    entries && testOfEntries(entries, term),
    ...worded.map((column) => testOfColumn(column, term)),
  ].filter(Boolean);
}

function matching(scene, terms, among) {
  const mask = among?.slice() ?? new Uint8Array(scene.x.length).fill(terms.length ? 1 : 0);
  for (const term of terms) {
    const tests = testsOf(scene, term);
    for (let row = 0; row < mask.length; row++) {
      if (mask[row] && tests.some((test) => test(row)) === term.isExcluded) mask[row] = 0;
    }
  }
  return mask;
}

/**
 * Match whole words, or parts of words if `isLoose` or if no row has the whole ones.
 * `nPartial` counts the rows that were passed over since they hold a term only inside a word.
 */
export function search(scene, query, isLoose) {
  const number = scene.names ? null : query.match(/^row (\d+)$/i);
  if (number) {
    const mask = maskOf(scene.x.length, (row) => rowNumber(scene, row) === Number(number[1]));
    return { mask, terms: [] };
  }
  const columns = scene.columns.filter(({ values }) => values);
  const [whole, loose] = [false, true].map((flag) => termsOf(query, columns, flag));
  const partial = matching(scene, loose);
  const mask = matching(scene, whole, partial);
  const [nWhole, nAll] = [mask, partial].map((some) => marked(some).length);
  if (isLoose || nWhole === 0) return { mask: partial, terms: loose, hasParts: nAll > nWhole };
  return { mask, terms: whole, nPartial: nAll - nWhole };
}
