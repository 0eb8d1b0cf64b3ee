// The rows' images.

import { h } from "../dom.js";

export function pictureOf({ pictures: { width, height, channels, pixels } }, row) {
  const image = new ImageData(width, height);
  const start = row * width * height * channels;
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * pixel + channel] = pixels[start + pixel * channels + (channel % channels)];
    }
    image.data[4 * pixel + 3] = 255;
  }
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function thumbnail(scene, row) {
  return Object.assign(pictureOf(scene, row), { className: "gcl-picture" });
}
