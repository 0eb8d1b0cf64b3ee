// The keys that work anywhere in the view.

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

function moveInList(entry, step) {
  const entries = [...entry.closest(".gcl-pane").querySelectorAll(".gcl-entry")];
  entries[entries.indexOf(entry) + step]?.focus();
}

export function followKeys(root, store) {
  root.addEventListener("keydown", (event) => {
    const { key, target } = event;
    event.stopPropagation(); // JupyterLab's notebook would cancel the arrow keys
    const isTyping = target.matches("input:not([type=range]), select");
    if (key === "Escape") {
      if (store.row === null) store.select(null);
      else store.set({ row: null });
    } else if (isTyping) {
      return;
    } else if (key === "/") {
      root.querySelector(".gcl-search").focus();
    } else if (key === "z" && (event.ctrlKey || event.metaKey)) {
      store.undo();
    } else if (key in STEPS && target.matches(".gcl-entry")) {
      moveInList(target, STEPS[key]);
    } else {
      return;
    }
    event.preventDefault();
  });
}
