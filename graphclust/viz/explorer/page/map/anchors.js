// Where a cluster's name stands: amid its densest part.

import { remembered } from "../data/arrays.js";

const SAMPLED = 40; // rows of each cluster

const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

function anchorOf({ x, y }, rows) {
  const square = (a, b) => (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2;
  // The root of the distance forgives far rows, so a torn cluster is named on its larger part.
  const costs = rows.map((row) =>
    mean(rows.map((other) => Math.sqrt(Math.sqrt(square(row, other))))),
  );
  const core = rows[costs.indexOf(Math.min(...costs))];
  const byDistance = [...rows].sort((a, b) => square(a, core) - square(b, core));
  const near = byDistance.slice(0, Math.ceil(0.6 * rows.length));
  const spread = Math.sqrt(square(near.at(-1), core));
  return { x: mean(near.map((row) => x[row])), y: mean(near.map((row) => y[row])), spread };
}

/** Return a function that gives a cluster's anchor, or undefined if none of its rows is drawn. */
export const anchorsOf = remembered(({ labels, sizes }, scene, shuffled) => {
  const samples = Array.from(sizes, () => []);
  const counts = new Uint8Array(sizes.length);
  for (let place = 0; place < shuffled.length; place++) {
    const id = labels[shuffled[place]];
    if (id >= 0 && counts[id] < SAMPLED) samples[id][counts[id]++] = shuffled[place];
  }
  const known = remembered((rows) => anchorOf(scene, rows));
  return (id) => (samples[id]?.length ? known(samples[id]) : undefined);
});
