// The pane in which one row is open in full, above its neighbors in the graph.

import { colorOf, css } from "../data/colors.js";
import { nameOf } from "../data/cuts.js";
import { entriesOf, neighborsOf, rowName, rowNumber, valueText } from "../data/rows.js";
import { fill, h, swatch } from "../dom.js";
import { count, rounded } from "../words.js";
import { rowEntry, withMarks } from "./cards.js";
import { growingList } from "./lists.js";
import { picturesOf } from "./pictures.js";
import { link } from "./selection.js";

const SHORT_NAME = 16; // characters that surely fit into the bar
const LONG_TEXT = 80; // characters, from which a text is a paragraph and not a cell

const section = (title) => h("p.gcl-section.gcl-muted", {}, title);

function contentOf(store, row) {
  const { scene } = store;
  const isLong = ({ kind, name, values }) =>
    kind === "text" && (!name || values[row].length >= LONG_TEXT);
  const cell = (name, text) =>
    h("div.gcl-cell", {}, h("span.gcl-muted", {}, name), h("span", {}, withMarks(store, text)));
  const paragraphs = scene.columns
    .filter(isLong)
    .map(({ name, values }) => [
      name && section(name),
      h("div.gcl-text", {}, withMarks(store, values[row])),
    ]);
  const cells = scene.columns.filter((column) => !isLong(column) && column.values);
  const entries = entriesOf(scene, row);
  const entry = ({ name, value }) =>
    value === undefined
      ? h("span.gcl-item", {}, withMarks(store, name))
      : cell(name, rounded(value, 4));
  const list = entries.length > 0 && growingList(entries, entry, scene.entries.values ? 30 : 300);
  const table = cells.map((column) => cell(column.name, valueText(column, row) || "–"));
  return [
    scene.pictures && picturesOf(scene, row),
    ...paragraphs.flat(),
    scene.entries?.values ? [...table, list] : [list, ...table], // a list of genes has no end
  ];
}

function neighborList(store, row) {
  const rows = neighborsOf(store.scene, row);
  if (rows.length === 0) return [];
  const degree = store.scene.neighbors.degrees[row];
  const some =
    degree > rows.length ? `${rows.length} of its ${count(degree)} neighbors` : "Neighbors";
  const entries = rows.map((other) => rowEntry(store, other));
  return [section(`${some}, nearest first`), h("div.gcl-neighbors", {}, entries)];
}

function stepper(store, symbol, label, row) {
  const onclick = () => store.set({ row });
  return h(
    "button.gcl-icon",
    { onclick, disabled: row === undefined, "aria-label": label },
    symbol,
  );
}

export function readerPane(store) {
  const pane = h("div.gcl-reader.gcl-pane", { tabIndex: -1, hidden: true });
  let [opener, steps] = [null, {}];

  function show() {
    const { row, cut, scene, listed } = store;
    const place = listed.indexOf(row);
    steps = place < 0 ? {} : { ArrowLeft: listed[place - 1], ArrowRight: listed[place + 1] };
    const bar = h(
      "div.gcl-bar",
      {},
      h("button.gcl-button", { onclick: () => store.set({ row: null }) }, "Back"),
      h("strong.gcl-line", { title: rowName(scene, row) }, withMarks(store, rowName(scene, row))),
      place >= 0 && h("span.gcl-count", {}, `${count(place + 1)} of ${count(listed.length)}`),
      stepper(store, "‹", "Previous row", steps.ArrowLeft),
      stepper(store, "›", "Next row", steps.ArrowRight),
    );
    const id = cut.labels[row];
    const about = h(
      "div.gcl-about",
      {},
      scene.names?.[row].length > SHORT_NAME && h("p", {}, withMarks(store, scene.names[row])),
      h(
        "p",
        {},
        swatch(css(colorOf(store, id))),
        " ",
        link(nameOf(cut, id), () => store.selectCluster(id)),
        scene.names && h("span.gcl-muted", {}, ` · row ${rowNumber(scene, row)}`),
      ),
      contentOf(store, row),
    );
    const scroller = h("div.gcl-scroll", { tabIndex: 0 }, about, neighborList(store, row));
    fill(pane, bar, scroller);
    const mark = scroller.querySelector(".gcl-text mark");
    if (mark?.offsetTop > scroller.clientHeight - 40) scroller.scrollTop = mark.offsetTop - 120;
    return scroller;
  }

  store.on(["cut", "isDark"], () => store.row === null || show());
  store.on(["row"], () => {
    const focused = pane.getRootNode().activeElement;
    const hadFocus = pane.contains(focused);
    pane.hidden = store.row === null;
    if (pane.hidden) {
      fill(pane);
      if (hadFocus)
        (opener?.isConnected ? opener : pane.previousSibling).focus({ preventScroll: true });
      return;
    }
    if (!hadFocus) opener = focused;
    show().focus({ preventScroll: true });
  });
  pane.onkeydown = ({ key }) => steps[key] === undefined || store.set({ row: steps[key] });
  // The second half of a double-click on a row must not hit whatever has opened under it.
  const ignoreRepeat = (event) => {
    if (event.detail > 1 && !event.target.closest(".gcl-icon")) event.stopPropagation();
  };
  pane.addEventListener("click", ignoreRepeat, { capture: true });
  return pane;
}
