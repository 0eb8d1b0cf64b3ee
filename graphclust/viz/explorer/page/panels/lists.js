// A list of any length, which builds its entries as they scroll into sight.

import { h } from "../dom.js";
import { count } from "../words.js";

export function growingList(items, entryOf, batch = 40) {
  const more = h("button.gcl-entry.gcl-more", { onclick: grow });
  const list = h("div.gcl-list", {}, more);
  const watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && grow());
  let nShown = 0;

  function grow() {
    const entries = Array.from(items.slice(nShown, nShown + batch), (item) => entryOf(item));
    nShown += entries.length;
    more.before(...entries);
    if (more.matches(":focus")) entries[0]?.focus();
    more.textContent = `Show more (${count(items.length - nShown)} left)`;
    watcher.disconnect();
    if (nShown < items.length) watcher.observe(more);
    else more.remove();
  }

  grow();
  return list;
}
