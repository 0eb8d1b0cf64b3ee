// Paints the rows straight into pixels. That takes some milliseconds for a million, and unlike
// WebGL it works without a graphics card and for any number of views in one notebook.

import { marked, maskOf } from "../data/arrays.js";
import { grayOf, mixed } from "../data/colors.js";

const LARGEST_RADIUS = 5; // pixels
const COUNTED = 3000; // dots, from which the number in sight is estimated
const FADED = 0.8; // the share of the ground's color in a dot that is not selected

const asPixel = ([red, green, blue]) => (255 << 24) | (blue << 16) | (green << 8) | red;

/** The drawn rows in a fixed random order, so that the last class does not bury the others. */
function shuffledRows({ x }) {
  const rows = marked(maskOf(x.length, (row) => !Number.isNaN(x[row])));
  for (let [last, seed] = [rows.length - 1, 1]; last > 0; last--) {
    seed = (seed * 48271) % 2147483647;
    const [other, row] = [seed % (last + 1), rows[last]];
    rows[last] = rows[other];
    rows[other] = row;
  }
  return rows;
}

/** List the pixels of a dot, as offsets from its center and as opacities out of 256. */
function stampOf(radius, opacity, width) {
  const [offsets, weights, reach] = [[], [], Math.ceil(radius)];
  for (let down = -reach; down <= reach; down++) {
    for (let across = -reach; across <= reach; across++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(across, down));
      if (cover < 0.05) continue;
      offsets.push(down * width + across);
      weights.push(Math.round(256 * cover * opacity));
    }
  }
  return { offsets: Int32Array.from(offsets), weights: Int32Array.from(weights) };
}

function stampAll(pixels, { xs, ys, colors }, start, stop, frame, { offsets, weights }) {
  const { scale, left, bottom, width, height, rim } = frame;
  for (let dot = start; dot < stop; dot++) {
    const x = left + scale * xs[dot];
    const y = bottom - scale * ys[dot];
    if (x < rim || y < rim || x >= width - rim || y >= height - rim) continue;
    const center = (y | 0) * width + (x | 0);
    const outer = colors[dot] & 0xff00ff; // red and blue are blended in one step
    const green = colors[dot] & 0xff00;
    for (let part = 0; part < offsets.length; part++) {
      const place = center + offsets[part];
      const own = weights[part];
      const old = pixels[place];
      pixels[place] =
        (255 << 24) |
        (((Math.imul(outer, own) + Math.imul(old & 0xff00ff, 256 - own)) >>> 8) & 0xff00ff) |
        (((green * own + (old & 0xff00) * (256 - own)) >>> 8) & 0xff00);
    }
  }
}

export class Dots {
  constructor(canvas, scene) {
    const rows = shuffledRows(scene);
    Object.assign(this, { canvas, scene, rows });
    this.xs = new Float32Array(rows.length);
    this.ys = new Float32Array(rows.length);
    this.colors = new Int32Array(rows.length);
  }

  /** Color the dots, and sort to the back those that are gray or outside `mask`. */
  dye({ codes, nCodes, colorOfCode }, mask, ground, isDark) {
    const { rows, xs, ys, colors, scene } = this;
    const table = Array.from({ length: nCodes + 1 }, (_, place) => colorOfCode(place - 1));
    const faded = (color) => mixed(mixed(color, grayOf(isDark), 0.3), ground, FADED);
    const front = Int32Array.from(table, asPixel);
    const back = mask ? Int32Array.from(table.map(faded), asPixel) : front;
    let [nBack, firstFront] = [0, rows.length];
    for (let place = 0; place < rows.length; place++) {
      const row = rows[place];
      const isFront = mask ? mask[row] : codes[row] >= 0;
      const dot = isFront ? --firstFront : nBack++;
      xs[dot] = scene.x[row];
      ys[dot] = scene.y[row];
      colors[dot] = (isFront ? front : back)[codes[row] + 1];
    }
    Object.assign(this, { nBack, ground: asPixel(ground) });
  }

  /** Estimate how many dots are in sight. */
  countInSight(camera) {
    const [{ x, y }, { scale, left, bottom }] = [this.scene, camera.frame];
    const sample = this.rows.subarray(0, COUNTED);
    const seen = sample.filter((row) =>
      camera.sees([left + scale * x[row], bottom - scale * y[row]]),
    );
    return ((seen.length + 1) * this.rows.length) / (sample.length + 1);
  }

  paint(camera) {
    const { canvas, nBack, rows } = this;
    const ratio = devicePixelRatio;
    const rim = Math.ceil(LARGEST_RADIUS * ratio) + 1; // dots may hang over the edge
    const [wide, high] = [camera.width, camera.height].map((side) => Math.round(side * ratio));
    const [width, height] = [wide + 4 * rim, high + 4 * rim];
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(canvas, { width: wide, height: high });
      this.image = new ImageData(width, height);
    }
    const pixels = new Int32Array(this.image.data.buffer).fill(this.ground);
    const { scale, left, bottom } = camera.frame;
    const frame = { width, height, rim, scale: scale * ratio };
    Object.assign(frame, { left: left * ratio + 2 * rim, bottom: bottom * ratio + 2 * rim });

    const room = Math.sqrt((camera.width * camera.height) / this.countInSight(camera));
    const radius = Math.min(LARGEST_RADIUS, 0.3 * room ** 0.85);
    const opacity = Math.max(0.35, Math.min(0.9, 0.45 * room));
    const stamp = (size, alpha) => stampOf(Math.max(0.5, size * ratio), alpha, width);
    // A few dots before many faded ones must still catch the eye.
    const least = Math.min(3.5, 35 / Math.sqrt(rows.length - nBack));
    const front = stamp(Math.max(radius, least), least > radius ? 0.95 : opacity);
    stampAll(pixels, this, 0, nBack, frame, stamp(radius, opacity));
    stampAll(pixels, this, nBack, rows.length, frame, front);
    canvas.getContext("2d").putImageData(this.image, -2 * rim, -2 * rim);
  }
}
