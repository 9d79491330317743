// Asks for the server's key, and keeps it for this tab.

import { byId } from "./dom.js";
import { store, stored } from "./storage.js";

const dialog = byId("key-dialog");
let key = stored("key", "sessionStorage") ?? "";

byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  key = byId("key").value.trim();
  store("key", key, "sessionStorage");
  dialog.close("given");
});

export const hasKey = () => key !== "";

export function keyHeaders() {
  // A header is bytes, which `fetch` takes as one character each.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  return key ? { Authorization: `DeepL-Auth-Key ${bytes}` } : {};
}

/** Resolves once a key is given. Several requests may wait for the same answer. */
export function askForKey() {
  if (!dialog.open) {
    byId("key").value = dialog.returnValue = "";
    byId("key-refused").hidden = !hasKey();
    dialog.showModal();
  }
  return new Promise((resolve, reject) => {
    const answer = () =>
      dialog.returnValue ? resolve() : reject(new Error("This server needs a key."));
    dialog.addEventListener("close", answer, { once: true });
  });
}
