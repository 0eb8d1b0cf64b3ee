// Edits as `Clustering.rename` and `merge` make them, and the Python that repeats them.

import { marked } from "./arrays.js";
import { maskOfClusters } from "./cuts.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

function merged(cut, ids) {
  const [kept, members] = [ids[0], new Set(ids)];
  const newId = (id) => (members.has(id) ? kept : id);
  const joined = (values, join) =>
    Array.from(values, (value, id) => {
      if (id === kept) return join(ids.map((member) => values[member]));
      return members.has(id) ? join([]) : value;
    });
  const words = (parts) => parts.filter(Boolean).join(" + ");
  const held = (some) => marked(maskOfClusters(cut, some)).length;
  const nTwice = cut.shared.rows.length ? sum(ids.map((id) => held([id]))) - held(ids) : 0;
  return {
    ...cut,
    labels: cut.labels.map(newId),
    shared: { ...cut.shared, ids: cut.shared.ids.map(newId) },
    sizes: joined(cut.sizes, (sizes) => sizes.length && sum(sizes) - nTwice),
    names: joined(cut.names, words),
    titles: joined(cut.titles, words),
    features: joined(cut.features, () => []),
  };
}

/** Return the cut after an edit. Python has made those that follow a split. */
export function edited(cut, edit, answers) {
  if (edit.kind === "split") return answers[edit.key];
  if (edit.kind === "merge") return merged(cut, edit.ids);
  return { ...cut, names: cut.names.map((name, id) => (id === edit.id ? edit.name : name)) };
}

/** Return a name that two clusters have, which a result does not allow. */
export function repeatedName({ names }) {
  const given = names.filter(Boolean);
  return given.find((name, place) => given.indexOf(name) < place);
}

function callOf({ kind, id, ids, name, parts }) {
  if (kind === "split") return `split(${id}, n_clusters=${parts})`;
  if (kind === "merge") return `merge([${ids.join(", ")}])`;
  return `rename({${id}: ${name ? JSON.stringify(name) : "None"}})`;
}

export const pythonLines = (level, edits) => [
  ...level.code,
  ...edits.map((edit) => `result = result.${callOf(edit)}`),
];
