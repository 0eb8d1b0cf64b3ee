// The headline, the slider, the choice of colors and the search box.

import { headline, idsOf } from "../data/cuts.js";
import { h } from "../dom.js";
import { counted } from "../words.js";

const PAUSE = 150; // milliseconds of no typing before a search
const SYNTAX = 'Whole words, "a phrase", the start* of a word, -without, column:value';

function slider(store) {
  const { levels } = store.scene;
  const oninput = () => store.slide(input.valueAsNumber);
  const input = h("input", { type: "range", min: 0, max: levels.length - 1, step: 1, oninput });
  const caption = h("span.gcl-caption");
  store.on(["cut"], () => {
    input.value = store.level;
    caption.textContent = counted(idsOf(store.cut).length, "cluster");
    input.setAttribute("aria-valuetext", caption.textContent);
  });
  return h("label.gcl-recut", { hidden: levels.length < 2 }, "Cut", input, caption);
}

function colorChoice(store) {
  const { columns, entries } = store.scene;
  const choice = h("select.gcl-color", {}, new Option("cluster", ""));
  columns.forEach(({ name, kind }, place) => {
    if (kind !== "text") choice.append(new Option(name, place));
  });
  if (entries?.isWhole) {
    const group = h("optgroup", { label: entries.values ? "Columns" : "Items" });
    entries.names.forEach((name, place) => {
      group.append(new Option(name, columns.length + place));
    });
    choice.append(group);
  }
  choice.onchange = () => store.colorBy(choice.value ? Number(choice.value) : null);
  store.on(["coloring", "awaited", "problem"], () => {
    const { coloring } = store;
    choice.value = coloring ? (coloring.place ?? columns.indexOf(coloring)) : "";
  });
  return h("label", { hidden: choice.length < 2 }, "Color", choice);
}

function searchBox(store) {
  const properties = { type: "search", placeholder: "Search", title: SYNTAX, spellcheck: false };
  const box = h("input.gcl-search", { ...properties, "aria-label": "Search" });
  let timer;
  // Leaving the box searches at once, so that the next cell of a notebook sees the answer.
  box.onchange = box.onblur = () => {
    clearTimeout(timer);
    const query = box.value.trim();
    if (store.isTyping) store.select(query ? { query } : null);
  };
  box.oninput = () => {
    store.set({ isTyping: true });
    clearTimeout(timer);
    timer = setTimeout(box.onchange, PAUSE);
  };
  store.on(["pick", "isTyping"], () => {
    const query = store.pick?.query ?? "";
    if (!store.isTyping && box.value.trim() !== query) box.value = query;
  });
  return box;
}

export function toolbar(store) {
  const title = h("strong.gcl-title.gcl-line");
  store.on(["cut"], () => {
    title.textContent = title.title = headline(store.cut, store.scene.nRows);
  });
  return h("div.gcl-top", {}, title, slider(store), colorChoice(store), searchBox(store));
}
