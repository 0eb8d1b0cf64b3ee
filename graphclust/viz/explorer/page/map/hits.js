// Which rows lie under the pointer, in a region, or in sight.

import { maskOf } from "../data/arrays.js";

/** Return the row nearest to a pixel, or null. A row of `mask` goes before a nearer one outside. */
export function rowAt({ x, y }, camera, [across, down], reach, mask) {
  const { scale, left, bottom } = camera.frame;
  const [atX, atY, limit] = [(across - left) / scale, (bottom - down) / scale, reach / scale];
  let [best, least] = [null, Infinity];
  for (let row = 0; row < x.length; row++) {
    if (!(Math.abs(x[row] - atX) < limit)) continue;
    const distance = Math.hypot(x[row] - atX, y[row] - atY);
    const cost = distance + (mask?.[row] ? 0 : limit / 2);
    if (distance < limit && cost < least) [best, least] = [row, cost];
  }
  return best;
}

/** Mark the rows inside a polygon of pixels: those with an odd number of its sides to their left. */
export function maskInside({ x, y }, camera, corners) {
  const { scale, left, bottom } = camera.frame;
  const xs = corners.map(([across]) => (across - left) / scale);
  const ys = corners.map(([, down]) => (bottom - down) / scale);
  const [west, east] = [Math.min(...xs), Math.max(...xs)];
  const [south, north] = [Math.min(...ys), Math.max(...ys)];
  return maskOf(x.length, (row) => {
    if (!(x[row] >= west && x[row] <= east && y[row] >= south && y[row] <= north)) return false;
    let isInside = false;
    for (let from = xs.length - 1, to = 0; to < xs.length; from = to++) {
      if (ys[from] > y[row] === ys[to] > y[row]) continue;
      const share = (y[row] - ys[from]) / (ys[to] - ys[from]);
      if (xs[from] + share * (xs[to] - xs[from]) < x[row]) isInside = !isInside;
    }
    return isInside;
  });
}

/** List the rows in sight with their pixels, or nothing if there are more than `most`. */
export function rowsInSight({ x, y }, camera, most) {
  const [{ scale, left, bottom }, { width, height }, found] = [camera.frame, camera, []];
  for (let row = 0; row < x.length && found.length <= most; row++) {
    const across = left + scale * x[row];
    const down = bottom - scale * y[row];
    if (across >= 0 && down >= 0 && across <= width && down <= height) {
      found.push({ row, across, down });
    }
  }
  return found.length > most ? [] : found;
}
