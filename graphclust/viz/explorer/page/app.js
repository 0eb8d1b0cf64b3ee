// Puts the view together. The notebook and the saved page differ only in what they pass here.

import { h } from "./dom.js";
import { followKeys } from "./keys.js";
import { mapPane } from "./map/pane.js";
import { clustersPane } from "./panels/clusters.js";
import { footer } from "./panels/footer.js";
import { readerPane } from "./panels/reader.js";
import { selectionPane } from "./panels/selection.js";
import { toolbar } from "./panels/toolbar.js";
import { followTheme } from "./theme.js";

/** Show the store inside `parent`, until `signal` is aborted. */
export function mount(parent, store, signal) {
  // These keep MathJax from typesetting users' dollar signs, and JupyterLab from taking our keys.
  const root = h("div.gcl.mathjax_ignore.tex2jax_ignore", { "data-lm-suppress-shortcuts": "true" });
  parent.append(root);
  followTheme(root, store, signal);
  const panes = [mapPane(store, signal), clustersPane(store), selectionPane(store)];
  root.append(toolbar(store), h("div.gcl-body", {}, panes, readerPane(store)), footer(store));
  followKeys(root, store);
}
