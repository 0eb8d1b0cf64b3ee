// How the clusters of one level nest in those of the level before.

import { remembered } from "./arrays.js";
import { idsOf, NOISE } from "./cuts.js";

const childrenByParent = remembered((level) => {
  const children = new Map();
  for (const id of idsOf(level.cut)) {
    const parent = level.parents[id];
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent).push(id);
  }
  return children;
});

/** The clusters of `level` that lie mostly in cluster `parent` of the level before. */
export const partsIn = (scene, level, parent) =>
  childrenByParent(scene.levels[level]).get(parent) ?? [];

/** Follow a cluster to the first finer level at which it falls apart. */
export function nextSplit(scene, { level, id }) {
  for (let [finer, parent] = [level + 1, id]; finer < scene.levels.length; finer++) {
    const ids = partsIn(scene, finer, parent);
    if (ids.length > 1) {
      const confidence = scene.levels[finer].confidence?.[parent] ?? NaN;
      return { confidence, parts: ids.map((part) => ({ level: finer, id: part })) };
    }
    if (ids.length === 0) break;
    parent = ids[0];
  }
  return null;
}

/** The coarsest clusters, and those of finer levels that were noise until then. */
export const rootsOf = (scene) =>
  scene.levels.flatMap((_, level) => partsIn(scene, level, NOISE).map((id) => ({ level, id })));
