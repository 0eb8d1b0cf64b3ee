// A cluster as a line of a list.

import { NOISE, nameOf, sizeOf, titleOf, typicalRows } from "../data/cuts.js";
import { h, swatch } from "../dom.js";
import { count } from "../words.js";
import { picturesOf } from "./pictures.js";

/** Images stand in for a title that the cluster lacks. */
export function clusterEntry(scene, cut, id, { color, showsId, onclick }) {
  const rows = (scene.pictures && typicalRows(cut, scene)[id]) || [];
  const faces = rows.length > 0 && picturesOf(scene, ...rows.slice(0, titleOf(cut, id) ? 2 : 6));
  const name = nameOf(cut, id);
  return h(
    "button.gcl-entry.gcl-cluster",
    { onclick, title: name, "data-id": id },
    color && swatch(color),
    showsId && id !== NOISE && h("span.gcl-id", {}, String(id)),
    h("span.gcl-line", {}, faces, faces ? titleOf(cut, id) : name),
    h("span.gcl-count", {}, count(sizeOf(cut, id))),
  );
}
