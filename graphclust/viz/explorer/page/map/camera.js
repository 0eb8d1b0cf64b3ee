// Which part of the map is in sight. The scene's points lie between 0 and its `extent`.

const MARGIN = 28; // pixels
const [LEAST_ZOOM, MOST_ZOOM] = [0.5, 100_000];

export class Camera {
  width = 0;
  height = 0;

  constructor(extent, onMove) {
    this.extent = extent;
    this.onMove = () => {};
    this.reset();
    this.onMove = onMove;
  }

  /** Pixels for one unit of the scene. */
  get scale() {
    const [wide, high] = this.extent.map((side) => side || 1e-3);
    const room = (pixels) => Math.max(1, pixels - 2 * MARGIN);
    return this.zoom * Math.min(room(this.width) / wide, room(this.height) / high);
  }

  /** A point (x, y) lies at the pixel (left + scale * x, bottom - scale * y). */
  get frame() {
    const { scale, center } = this;
    const [left, bottom] = [
      this.width / 2 - scale * center[0],
      this.height / 2 + scale * center[1],
    ];
    return { scale, left, bottom };
  }

  pixelOf(x, y) {
    const { scale, left, bottom } = this.frame;
    return [left + scale * x, bottom - scale * y];
  }

  sees([x, y]) {
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  resize(width, height) {
    Object.assign(this, { width, height }).onMove();
  }

  reset() {
    this.look(
      this.extent.map((side) => side / 2),
      1,
    );
  }

  look(center, zoom = this.zoom) {
    Object.assign(this, { center, zoom }).onMove();
  }

  move(across, down) {
    this.look([this.center[0] - across / this.scale, this.center[1] + down / this.scale]);
  }

  /** Zoom so that the point under a pixel stays there. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, this.zoom * factor));
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    this.move((this.width / 2 - x) * growth, (this.height / 2 - y) * growth);
  }
}
