// The last lines: what the view holds or waits for, undo, and the Python that repeats the edits.

import { pythonLines } from "../data/edits.js";
import { fill, h } from "../dom.js";

const BEHIND =
  "Waiting for Python, which is busy or has stopped. The view is right, but view.selection and " +
  "view.result have not caught up.";

function warningOf({ problem, awaited, isAhead }) {
  if (awaited) return `Waiting for Python to ${awaited.task}. It may be busy or stopped.`;
  return problem || (isAhead ? BEHIND : "");
}

function helpOf({ askPython }) {
  if (matchMedia("(hover: none)").matches) return "Pinch to zoom. Tap a cluster, then a row.";
  const zoom = askPython ? "Ctrl-scroll" : "Scroll";
  return `${zoom} to zoom, shift-drag to select. Click a cluster, then one of its dots to read it.`;
}

function copy(code) {
  getSelection().selectAllChildren(code); // without leave to use the clipboard, Ctrl-C works
  navigator.clipboard?.writeText(code.textContent).catch(() => {});
}

export function footer(store) {
  const status = h("div.gcl-status", { role: "status" });
  const code = h("pre.gcl-code");
  const undo = h("button.gcl-button", { onclick: () => store.undo() }, "Undo");
  const copying = h("button.gcl-button", { onclick: () => copy(code) }, "Copy");
  const script = h("div.gcl-script", {}, code, copying, undo);
  store.on(["problem", "awaited", "isAhead"], () => {
    const warning = warningOf(store);
    status.classList.toggle("gcl-warning", Boolean(warning));
    fill(status, warning || [...store.scene.notes, helpOf(store)].join(" "));
  });
  store.on(["cut", "awaited"], () => {
    const lines = pythonLines(store.scene.levels[store.level], store.ownEdits);
    code.textContent = lines.join("\n") || "# Your edits appear here as Python.";
    code.scrollTop = code.scrollHeight;
    copying.disabled = lines.length === 0;
    undo.disabled = !store.ownEdits.length && !store.awaited;
  });
  return h("div.gcl-foot", {}, status, script);
}
