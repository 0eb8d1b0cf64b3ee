// Building elements. Strings become text nodes, so nothing from the data is ever read as markup.

/** Make an element from a spec such as "button.gcl-row", its properties and its children. */
export function h(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (tag === "button") element.type = "button";
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "role" || name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

/** Run `change`, and keep the keyboard inside `element` if the change removes its focus. */
export function keepingFocus(element, change) {
  const hadFocus = element.contains(element.getRootNode().activeElement);
  change();
  if (hadFocus && !element.contains(element.getRootNode().activeElement)) {
    element.focus({ preventScroll: true });
  }
}

export const swatch = (color) => h("span.gcl-swatch", { style: { background: color } });
