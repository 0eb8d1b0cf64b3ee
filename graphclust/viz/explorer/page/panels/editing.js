// The controls that rename, merge and split the selected clusters.

import { idsOf, NOISE, nameOf } from "../data/cuts.js";
import { fill, h } from "../dom.js";

const NEEDS_PYTHON = "Splitting needs Python. The tree and the slider have finer clusters.";

/** A line with one field, which Enter submits and Escape gives up. */
function form(field, verb, act, giveUp) {
  const submit = () => field.reportValidity() && act(field.value);
  field.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Enter") submit();
    else giveUp();
  };
  const cancel = h("button.gcl-button", { onclick: giveUp }, "Cancel");
  return [field, h("button.gcl-button.gcl-primary", { onclick: submit }, verb), cancel];
}

function merge(store, ids) {
  store.edit({ kind: "merge", ids: [...ids].sort((a, b) => a - b) });
}

function editorOf(store, id, nearest) {
  const { cut } = store;
  const line = h("div.gcl-actions");
  const others = [...new Set([...nearest, ...idsOf(cut)])].filter((other) => other !== id);
  const ask = (field, verb, act) => {
    fill(
      line,
      form(field, verb, act, () => offer().firstChild.focus()),
    );
    field.focus();
    field.select?.();
  };
  const actions = {
    Rename() {
      const field = h("input", { value: nameOf(cut, id), "aria-label": "New name" });
      ask(field, "Rename", (name) => store.edit({ kind: "rename", id, name: name.trim() }));
    },
    Merge() {
      const options = others.map((other) => new Option(`${other}  ${nameOf(cut, other)}`, other));
      const field = h("select", { "aria-label": "Merge with" }, options);
      ask(field, "Merge", (other) => merge(store, [id, Number(other)]));
    },
    Split() {
      if (!store.askPython) return store.set({ problem: NEEDS_PYTHON });
      const limits = { min: 2, max: cut.sizes[id], value: 2, required: true };
      const field = h("input", { type: "number", ...limits, "aria-label": "Number of parts" });
      ask(field, "Split", (parts) => store.split(id, Number(parts)));
    },
  };
  const isOff = { Merge: others.length === 0, Split: cut.sizes[id] < 2 };
  const button = ([verb, onclick]) =>
    h("button.gcl-button", { onclick, disabled: Boolean(isOff[verb]) }, verb);
  const offer = () => fill(line, Object.entries(actions).map(button));
  return offer();
}

export function editor(store, nearest) {
  const { clusters, level } = store.pick;
  const only = (text, onclick) =>
    h("div.gcl-actions", {}, h("button.gcl-button", { onclick }, text));
  if (level !== undefined) {
    const isIntact = (store.edits[level] ?? []).every(({ kind }) => kind === "rename");
    return only("Cut at this level", () => store.slide(level, isIntact ? { clusters } : null));
  }
  if (clusters.includes(NOISE)) return null;
  if (clusters.length === 1) return editorOf(store, clusters[0], nearest);
  return only(`Merge these ${clusters.length}`, () => merge(store, clusters));
}
