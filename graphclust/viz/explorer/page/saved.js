// The entry of a saved page.

import { mount } from "./app.js";
import { parsed } from "./data/arrays.js";
import { Store } from "./data/store.js";

const holder = document.getElementById("data");
const saved = parsed(holder.textContent);
holder.remove(); // frees the text
const savedStore = new Store(saved.scene, saved.answers, saved.state);
mount(document.body, savedStore, new AbortController().signal);
