// What follows from a cut: its clusters' names, their rows, and which of them touch.

import { count, counted } from "../words.js";
import { everyRow, maskOf, remembered } from "./arrays.js";

export const NOISE = -1;
const N_TYPICAL = 6;
const MOST_LINKS = 255;

export const idsOf = (cut) => [...cut.sizes.keys()].filter((id) => cut.sizes[id] > 0);

export const sizeOf = (cut, id) => (id === NOISE ? cut.nNoise : cut.sizes[id]);

/** The name that the user gave, or else the cluster's telling words. It may be empty. */
export const titleOf = (cut, id) => (id === NOISE ? "Noise" : cut.names[id] || cut.titles[id]);

export const nameOf = (cut, id) => titleOf(cut, id) || `Cluster ${id}`;

export function headline(cut, nRows) {
  const noise = cut.nNoise ? `, ${count(cut.nNoise)} of them noise` : "";
  return `${counted(idsOf(cut).length, "cluster")} of ${counted(nRows, "row")}${noise}`;
}

/** Mark the rows of some clusters, with those that they share with others. */
export function maskOfClusters({ labels, shared, sizes }, ids) {
  const isWanted = new Uint8Array(sizes.length + 1);
  for (const id of ids) isWanted[id + 1] = 1;
  const mask = maskOf(labels.length, (row) => isWanted[labels[row] + 1]);
  shared.rows.forEach((row, pair) => {
    mask[row] |= isWanted[shared.ids[pair] + 1];
  });
  return mask;
}

/** Count how many rows of its own cluster have each row as a neighbor. Typical rows have many. */
const inwardLinks = remembered(({ labels }, { neighbors: { ids, width } }) => {
  const links = new Uint8ClampedArray(labels.length);
  for (let row = 0, place = 0; row < labels.length; row++) {
    const own = labels[row];
    for (const end = place + width; place < end; place++) {
      const other = ids[place];
      if (other >= 0 && labels[other] === own) links[other]++;
    }
  }
  return links;
});

/** Sort by counting, which is quick for a million rows. */
export function typicalFirst(cut, scene, rows) {
  const [links, starts] = [inwardLinks(cut, scene), new Int32Array(MOST_LINKS + 2)];
  for (let place = 0; place < rows.length; place++) starts[MOST_LINKS - links[rows[place]] + 1]++;
  for (let rank = 1; rank < starts.length; rank++) starts[rank] += starts[rank - 1];
  const sorted = new Int32Array(rows.length);
  for (let place = 0; place < rows.length; place++) {
    sorted[starts[MOST_LINKS - links[rows[place]]]++] = rows[place];
  }
  return sorted;
}

/** List a few typical rows of each cluster. */
export const typicalRows = remembered((cut, scene) => {
  const [rows, best] = [typicalFirst(cut, scene, everyRow(scene)), Array.from(cut.sizes, () => [])];
  for (let place = 0; place < rows.length; place++) {
    const id = cut.labels[rows[place]];
    if (id !== NOISE && best[id].length < N_TYPICAL) best[id].push(rows[place]);
  }
  return best;
});

/** List the clusters that the neighbors of a cluster's rows lie in, the most frequent first. */
export function nearestClusters(cut, { neighbors: { ids, width } }, id, rows) {
  const links = new Int32Array(cut.sizes.length + 1);
  for (const row of rows) {
    for (let place = row * width; place < (row + 1) * width; place++) {
      if (ids[place] >= 0) links[cut.labels[ids[place]] + 1]++;
    }
  }
  const touching = idsOf(cut).filter((other) => other !== id && links[other + 1]);
  return touching.sort((a, b) => links[b + 1] - links[a + 1]);
}
