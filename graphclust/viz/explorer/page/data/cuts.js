// What follows from a cut: its clusters' names, their rows, and which of them touch.

import { count, counted } from "../words.js";
import { maskOf, remembered } from "./arrays.js";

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
    for (const end = place + width; place < end; place++) {
      if (ids[place] >= 0 && labels[ids[place]] === labels[row]) links[ids[place]]++;
    }
  }
  return links;
});

export function typicalFirst(cut, scene, rows) {
  const links = inwardLinks(cut, scene);
  const buckets = Array.from({ length: MOST_LINKS + 1 }, () => []);
  for (const row of rows) buckets[MOST_LINKS - links[row]].push(row);
  return Int32Array.from(buckets.flat());
}

/** List a few typical rows of each cluster. */
export const typicalRows = remembered((cut, scene) => {
  const [links, best] = [inwardLinks(cut, scene), Array.from(cut.sizes, () => [])];
  cut.labels.forEach((id, row) => {
    const rows = best[id];
    if (id === NOISE || (rows.length === N_TYPICAL && links[rows.at(-1)] >= links[row])) return;
    rows.push(row);
    rows.sort((a, b) => links[b] - links[a]).splice(N_TYPICAL);
  });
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
