// The state of a view, and every action on it. Panes listen to the fields that they show.

import { marked, unpacked } from "./arrays.js";
import { columnOfEntry } from "./colors.js";
import { maskOfClusters, sizeOf } from "./cuts.js";
import { edited, repeatedName } from "./edits.js";
import { search } from "./search.js";

export class Store {
  level = 0; // where the slider stands
  edits = {}; // for each level, its edits in order
  cut = null; // the level's cut after them
  pick = null; // {clusters}, {clusters, level} of the tree, {query, isLoose} or {mask, title}
  selection = null; // the rows that `pick` means: {mask, rows, total, terms}
  listed = []; // the rows in the order of their list
  row = null; // the row that is open
  pointed = null; // the row of a list that the pointer or the focus is on
  coloring = null; // the column that colors the map; null for the clusters
  isDark = false;
  isTyping = false; // the search box is ahead of the selection
  isAhead = false; // Python has not confirmed the latest state
  awaited = null; // the question that Python is working on
  problem = ""; // why the last edit was refused
  askPython = null; // set in a notebook
  #listeners = [];

  constructor(scene, answers, state) {
    Object.assign(this, { scene, answers });
    this.coloring = this.columnAt(scene.firstColoring);
    this.show(state);
  }

  on(fields, listener, { atOnce = true } = {}) {
    this.#listeners.push({ fields, listener });
    if (atOnce) listener();
  }

  set(changes) {
    const changed = Object.keys(changes).filter((field) => this[field] !== changes[field]);
    Object.assign(this, changes);
    for (const { fields, listener } of this.#listeners) {
      if (fields.some((field) => changed.includes(field))) listener();
    }
  }

  get ownEdits() {
    return this.edits[this.level] ?? [];
  }

  /** The cut that the picked clusters belong to. */
  get pickedCut() {
    return this.scene.levels[this.pick?.level]?.cut ?? this.cut;
  }

  /** Return the column at a place in the scene's columns followed by its items. */
  columnAt(place) {
    const { columns } = this.scene;
    if (place === null) return null;
    return columns[place] ?? { ...columnOfEntry(this.scene, place - columns.length), place };
  }

  /** Go to a whole state at once, so that no pane sees a pick beside the wrong cut. */
  show({ level, edits, pick }) {
    const apply = (cut, edit) => edited(cut, edit, this.answers);
    const cut = (edits[level] ?? []).reduce(apply, this.scene.levels[level].cut);
    const isKept = pick === this.pick && !pick?.clusters;
    const selection = isKept ? this.selection : this.#selectionOf(pick, cut);
    this.set({ level, edits, cut, pick, selection, awaited: null, problem: "" });
  }

  select(pick) {
    const selection = this.#selectionOf(pick, this.cut);
    this.set({ pick, selection, row: null, pointed: null, isTyping: false, problem: "" });
  }

  /** Select a cluster or, if `isAdded`, put it into the selected ones or take it out. */
  selectCluster(id, isAdded) {
    const old = (isAdded && this.pick?.level === undefined && this.pick?.clusters) || [];
    const clusters = old.includes(id) ? old.filter((other) => other !== id) : [...old, id];
    this.select(clusters.length ? { clusters: clusters.sort((a, b) => a - b) } : null);
  }

  slide(level, pick = this.#lastingPick) {
    this.show({ level, edits: this.edits, pick });
  }

  edit(edit) {
    const name = repeatedName(edited(this.cut, edit, this.answers));
    if (name) {
      this.set({ problem: `Another cluster is named “${name}”. Merge them, or pick a new name.` });
      return;
    }
    const pick = { clusters: [edit.id ?? edit.ids[0]] };
    this.#showEdits([...this.ownEdits, edit], edit.kind === "split" ? this.#lastingPick : pick);
  }

  /** A split counts as an edit once Python's answer is here. */
  split(id, parts) {
    const edit = { kind: "split", id, parts, key: Math.random().toString(36) };
    const question = { key: edit.key, level: this.level, edits: [...this.ownEdits, edit] };
    this.#ask(question, `split cluster ${id}`, () => this.edit(edit));
  }

  colorBy(place) {
    const column = this.columnAt(place);
    if (column?.kind !== "absent") {
      this.set({
        coloring: column,
        problem: "",
        awaited: this.awaited?.isEdit ? this.awaited : null,
      });
    } else if (this.askPython) {
      this.#ask({ key: Math.random().toString(36) }, "score the outliers", (scores) => {
        this.set({ coloring: Object.assign(column, scores), awaited: null });
      });
    } else {
      this.set({ problem: 'For so many rows, save from explore(result, color="outlier_scores").' });
    }
  }

  receive(answers) {
    this.answers = answers;
    const answer = answers[this.awaited?.key];
    if (answer?.error) this.set({ awaited: null, problem: answer.error });
    else if (answer) this.awaited.use(answer);
  }

  undo() {
    if (this.awaited) this.set({ awaited: null });
    else if (this.ownEdits.length) this.#showEdits(this.ownEdits.slice(0, -1), this.#lastingPick);
  }

  /** The pick, unless it names clusters of a cut that is about to go. */
  get #lastingPick() {
    return this.pick?.clusters && this.pick.level === undefined ? null : this.pick;
  }

  #ask(question, task, use) {
    const awaited = { key: question.key, isEdit: "edits" in question, task, use };
    this.set({ awaited, problem: "" });
    this.askPython(question);
  }

  #showEdits(own, pick) {
    this.show({ level: this.level, edits: { ...this.edits, [this.level]: own }, pick });
  }

  #selectionOf(pick, shownCut) {
    if (!pick) return null;
    const { scene } = this;
    const cut = scene.levels[pick.level]?.cut ?? shownCut;
    let found;
    if (pick.clusters) found = { mask: maskOfClusters(cut, pick.clusters) };
    else if (pick.query) found = search(scene, pick.query, pick.isLoose);
    else found = { mask: unpacked(pick.mask, scene.x.length) };
    const rows = marked(found.mask);
    const hasMore = pick.clusters && scene.positions;
    const total = hasMore
      ? pick.clusters.reduce((all, id) => all + sizeOf(cut, id), 0)
      : rows.length;
    return { terms: [], ...found, rows, total };
  }
}
