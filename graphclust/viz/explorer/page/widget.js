// The entry of the notebook's widget, and all that it says to Python.
//
// The view answers by itself, except for splits and the outlier scores of very many rows. It tells
// Python each new state, and the echo shows that `view.selection` and `view.result` agree with the screen.

import { mount } from "./app.js";
import { packed, parsed } from "./data/arrays.js";
import { Store } from "./data/store.js";

const PATIENCE = 700; // milliseconds before a missing echo is pointed out

const read = (model, trait) => parsed(new TextDecoder().decode(model.get(trait)));

function linkToPython(model, store, signal) {
  const sender = Math.random().toString(36);
  let [serial, timer, isAdopting] = [0, undefined, false];

  // Messages, unlike changes of traits, are never held back, so they reach Python before the
  // next cell does.
  function send(message) {
    try {
      model.send(message);
    } catch {
      store.set({ isAhead: true }); // the kernel is gone
    }
  }

  function report() {
    if (isAdopting) return;
    const { level, edits, pick, selection } = store;
    const rows = pick && !pick.clusters ? { mask: packed(selection.mask) } : {};
    timer ??= setTimeout(() => store.set({ isAhead: true }), PATIENCE);
    send({ state: { sender, serial: ++serial, level, edits, pick: pick && { ...pick, ...rows } } });
  }

  function hearState() {
    const state = model.get("state");
    if (state.sender !== sender) {
      isAdopting = true; // from another view of the same widget
      store.show(state);
      isAdopting = false;
    } else if (state.serial !== serial) {
      return;
    }
    clearTimeout(timer);
    timer = undefined;
    store.set({ isAhead: false });
  }

  const hearAnswers = () => store.receive(read(model, "answers"));
  store.askPython = (question) => send({ question });
  store.on(["cut", "pick"], report, { atOnce: false });
  model.on("change:state", hearState);
  model.on("change:answers", hearAnswers);
  signal.addEventListener("abort", () => {
    model.off("change:state", hearState);
    model.off("change:answers", hearAnswers);
  });
}

function render({ model, el }) {
  const [scene, answers] = [read(model, "scene"), read(model, "answers")];
  const [store, life] = [new Store(scene, answers, model.get("state")), new AbortController()];
  linkToPython(model, store, life.signal);
  mount(el, store, life.signal);
  return () => life.abort();
}

export default { render };
