// What is drawn over the dots: edges, pictures and names of rows, the open row, and a lasso.

import { neighborsOf } from "../data/rows.js";
import { picturesOf } from "../panels/pictures.js";
import { rowsInSight } from "./hits.js";

const [MOST_PICTURED, MOST_NAMED] = [2500, 80]; // rows in sight
const [PICTURE_SIZE, LINE_HEIGHT, NAME_LENGTH] = [30, 14, 24];

/** Return a test that adds a box to those `taken`, if none of them overlaps it. */
export function freeSpace(taken) {
  return (left, top, width, height) => {
    const meets = ([x, y, w, h]) =>
      left < x + w && x < left + width && top < y + h && y < top + height;
    return !taken.some(meets) && taken.push([left, top, width, height]) > 0;
  };
}

function strokeLines(pen, lines, opacity) {
  pen.globalAlpha = opacity;
  pen.beginPath();
  for (const [from, to] of lines) {
    pen.moveTo(...from);
    pen.lineTo(...to);
  }
  pen.stroke();
  pen.globalAlpha = 1;
}

function drawRing(pen, pixel, radius) {
  pen.beginPath();
  pen.arc(...pixel, radius, 0, 2 * Math.PI);
  pen.stroke();
}

function drawCloseUp(pen, { scene, selection }, camera, taken) {
  const most = scene.pictures ? MOST_PICTURED : MOST_NAMED;
  const isShown = scene.pictures ? camera.zoom > 2 : scene.names;
  const claim = freeSpace([...taken]);
  const [seen, { degrees }] = [isShown ? rowsInSight(scene, camera, most) : [], scene.neighbors];
  for (const { row, across, down } of seen.sort((a, b) => degrees[b.row] - degrees[a.row])) {
    if (selection && !selection.mask[row]) continue;
    if (scene.pictures) {
      const scale = PICTURE_SIZE / Math.max(scene.pictures.width, scene.pictures.height);
      const [width, height] = [scale * scene.pictures.width, scale * scene.pictures.height];
      const [left, top] = [across - width / 2, down - height / 2];
      if (claim(left, top, width + 8, height + 8)) {
        pen.drawImage(picturesOf(scene, row), left, top, width, height);
      }
    } else {
      const name = scene.names[row].slice(0, NAME_LENGTH);
      const { width } = pen.measureText(name);
      const left = across + 8 + width < camera.width ? across + 8 : across - 8 - width;
      if (claim(left, down - LINE_HEIGHT / 2, width, LINE_HEIGHT))
        pen.fillText(name, left, down + 4);
    }
  }
}

export function drawMarks(canvas, store, camera, { hovered, lasso, taken }) {
  const { scene, row, pointed } = store;
  const [width, height] = [camera.width, camera.height].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const [pen, { color }] = [canvas.getContext("2d"), getComputedStyle(canvas)];
  const pixelOf = (some) => camera.pixelOf(scene.x[some], scene.y[some]);
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { strokeStyle: color, fillStyle: color, font: "11px system-ui, sans-serif" });

  const edges = Array.from(scene.edges.tails, (tail, edge) => [tail, scene.edges.heads[edge]]);
  const lines = edges.map((ends) => ends.map(pixelOf));
  strokeLines(pen, lines, Math.min(0.25, 4 / Math.sqrt(lines.length)));
  drawCloseUp(pen, store, camera, taken);
  if (row !== null) {
    const others = neighborsOf(scene, row).map(pixelOf);
    const spokes = others.map((other) => [pixelOf(row), other]);
    strokeLines(pen, spokes, 0.55);
    for (const other of others) drawRing(pen, other, 3.5);
  }
  pen.lineWidth = 2;
  for (const some of [row, pointed, hovered]) if (some !== null) drawRing(pen, pixelOf(some), 7);
  if (lasso) {
    pen.lineWidth = 1;
    pen.setLineDash([4, 3]);
    const sides = lasso.map((corner, place) => [lasso.at(place - 1), corner]);
    strokeLines(pen, sides, 1);
  }
}
