// Turns the mouse, fingers and keys into moves of the camera and calls of the handlers.

const STILL = 4; // pixels that a pointer may stray in a click
const KEY_STEP = 60; // pixels
export const ZOOM_STEP = 1.6;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function pixelIn(surface, { clientX, clientY }) {
  const { left, top } = surface.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

function pinch(camera, fixed, from, to) {
  camera.zoomBy(
    gap(fixed, to) / (gap(fixed, from) || 1),
    ...from.map((at, i) => (at + fixed[i]) / 2),
  );
  camera.move((to[0] - from[0]) / 2, (to[1] - from[1]) / 2);
}

const boxOf = ([x0, y0], [x1, y1]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];

function followDrags(surface, camera, { isLassoing, onHover, onOutline, onRegion, onClick }) {
  const pointers = new Map();
  let drag = null;
  surface.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const start = pixelIn(surface, event);
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, start);
    const shape = event.shiftKey ? "box" : isLassoing() ? "lasso" : null;
    drag = pointers.size > 1 ? { hasMoved: true } : { start, shape, corners: [start] };
    if (event.shiftKey) event.preventDefault(); // or JupyterLab would select a range of cells
    surface.focus({ preventScroll: true });
  };
  surface.onpointermove = (event) => {
    const [at, last] = [pixelIn(surface, event), pointers.get(event.pointerId)];
    if (!last || !event.buttons) return onHover(event.target.closest("button") ? null : at);
    if (!drag.hasMoved && gap(at, drag.start) <= STILL) return;
    drag.hasMoved = true;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    onHover(null);
    const fixed = [...pointers.values()].find((other) => other !== at);
    if (fixed) return pinch(camera, fixed, last, at);
    if (!drag.shape) return camera.move(at[0] - last[0], at[1] - last[1]);
    if (drag.shape === "box") drag.corners = boxOf(drag.start, at);
    else if (gap(at, drag.corners.at(-1)) > STILL) drag.corners.push(at);
    onOutline(drag.corners);
  };
  surface.onpointerup = surface.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (event.type === "pointerup" && drag.shape && drag.hasMoved) onRegion(drag.corners);
    onOutline(null);
  };
  surface.onpointerleave = () => onHover(null);
  surface.onclick = (event) => {
    if (drag?.hasMoved || event.detail > 1 || event.target.closest("button")) return;
    onClick(pixelIn(surface, event), event);
  };
}

export function followGestures(surface, camera, handlers) {
  followDrags(surface, camera, handlers);
  const onWheel = (event) => {
    // A pinch on a touchpad arrives as the wheel with Ctrl.
    if (!(handlers.ownsWheel || event.ctrlKey || event.metaKey)) return handlers.onScroll();
    event.preventDefault();
    handlers.onHover(null);
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const isPinch = event.ctrlKey && Math.abs(pixels) < 40;
    camera.zoomBy(Math.exp(-pixels / (isPinch ? 100 : 400)), ...pixelIn(surface, event));
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
  surface.onkeydown = (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) camera.move(...ARROWS[key].map((sign) => sign * KEY_STEP));
    else if (key === "+" || key === "=") camera.zoomBy(ZOOM_STEP);
    else if (key === "-") camera.zoomBy(1 / ZOOM_STEP);
    else if (key === "0") camera.reset();
    else return;
    event.preventDefault();
  };
}
