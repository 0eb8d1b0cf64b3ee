// The rows' images.

import { h } from "../dom.js";

/** Paint the images of some rows side by side. One canvas is far quicker to make than several. */
export function picturesOf({ pictures: { width, height, channels, pixels } }, ...rows) {
  const image = new ImageData(width * rows.length, height);
  const [{ data }, step] = [image, channels === 3 ? 1 : 0];
  let to = 0;
  for (let line = 0; line < height; line++) {
    for (const row of rows) {
      const start = (row * height + line) * width * channels;
      for (let from = start; from < start + width * channels; from += channels) {
        data[to++] = pixels[from];
        data[to++] = pixels[from + step];
        data[to++] = pixels[from + 2 * step];
        data[to++] = 255;
      }
    }
  }
  const canvas = h("canvas.gcl-picture", { width: image.width, height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0); // no GPU layer
  return canvas;
}
