// Whether the page around the view is dark.

const PREFERENCE = "(prefers-color-scheme: dark)";

function isDarkAround(element) {
  const { jpThemeLight } = document.body.dataset;
  if (jpThemeLight) return jpThemeLight === "false";
  const { vscodeThemeKind } = document.body.dataset;
  if (vscodeThemeKind) return !vscodeThemeKind.includes("light");
  for (let outer = element.parentElement; outer; outer = outer.parentElement) {
    const color = getComputedStyle(outer).backgroundColor;
    const [red, green, blue, alpha = 1] = color.match(/[\d.]+/g)?.map(Number) ?? [0, 0, 0, 0];
    if (alpha > 0.5) return red + green + blue < 384;
  }
  return matchMedia(PREFERENCE).matches;
}

/** Keep the store's `isDark` and the root's `data-theme` in step with the host. */
export function followTheme(root, store, signal) {
  const update = () => {
    const isDark = isDarkAround(root);
    root.dataset.theme = isDark ? "dark" : "light";
    store.set({ isDark });
  };
  const [attributes, size] = [new MutationObserver(update), new ResizeObserver(update)];
  attributes.observe(document.body, { attributes: true });
  attributes.observe(document.documentElement, { attributes: true });
  size.observe(root); // a widget is built before it is put into the page
  matchMedia(PREFERENCE).addEventListener("change", update, { signal });
  signal.addEventListener("abort", () => {
    attributes.disconnect();
    size.disconnect();
  });
  update();
}
