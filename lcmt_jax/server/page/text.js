// Translates the source as it is typed.

import * as api from "./api.js";
import { byId, counted, notify } from "./dom.js";
import { afterEdit, showMarked } from "./marks.js";
import { activate, showTerms } from "./terms.js";

const PAUSE_MS = 350;
const NOTHING = { text: "", terms: [], unmet: [], skipped: [] };
const source = byId("source");

/** The two panes. `openEntry` is called with the source of an entry that the user wants to edit. */
export class TextPanes {
  #marked = { text: "", marks: [] };
  #request = new AbortController();
  #timer;

  constructor(glossary, openEntry) {
    Object.assign(this, { glossary, openEntry });
    glossary.addEventListener("change", () => this.#translateAfter(PAUSE_MS));
    byId("compare").addEventListener("change", () => this.#translateAfter(0));
    source.addEventListener("input", () => this.#edited());
    source.addEventListener("keyup", () => this.#activateAtCaret());
    byId("copy").addEventListener("click", copyTranslation);
    byId("clear").addEventListener("click", () => {
      source.value = "";
      source.focus();
      this.#edited();
    });
    this.#markSource([]); // A browser may have restored the text of an earlier visit.
  }

  #edited() {
    this.#markSource(afterEdit(this.#marked.marks, this.#marked.text, source.value));
    this.#translateAfter(PAUSE_MS);
  }

  #markSource(marks) {
    const text = source.value;
    this.#marked = { text, marks };
    showMarked(byId("source-marks"), text, marks);
    byId("length").textContent = text && counted(Array.from(text).length, "character");
    byId("clear").disabled = !text;
  }

  #activateAtCaret() {
    const at = Array.from(source.value.slice(0, source.selectionStart)).length;
    const around = this.#marked.marks.filter(({ span }) => span[0] <= at && at <= span[1]);
    activate(around.map((mark) => mark.term));
  }

  #translateAfter(delay) {
    clearTimeout(this.#timer);
    this.#request.abort();
    if (!source.value.trim()) return this.#show("empty", NOTHING);
    setState("loading");
    this.#timer = setTimeout(() => this.#translate(), delay);
  }

  async #translate() {
    const { signal } = (this.#request = new AbortController());
    const ask = (entries) => api.translate(source.value, this.glossary.pair, entries, signal);
    try {
      const [result, plain] = await Promise.all([
        ask(this.glossary.toSend()),
        byId("compare").checked ? ask([]) : undefined,
      ]);
      if (!signal.aborted) this.#show("done", result, plain);
    } catch (error) {
      if (signal.aborted) return;
      this.#show("error", NOTHING);
      const actions = { "Try again": () => this.#translateAfter(0) };
      notify(byId("text-notice"), error.message, { kind: "error", actions });
    }
  }

  #show(state, result, plain) {
    const { marks, summary, isFlagged } = showTerms(result, this.openEntry);
    this.#markSource(marks.source);
    showMarked(byId("translation"), result.text, marks.target);
    byId("comparison").hidden = !plain;
    byId("plain").textContent = plain?.text ?? "";
    setState(state, summary, isFlagged);
  }
}

function setState(state, summary = "", isFlagged = false) {
  byId("result").dataset.state = state;
  byId("translation").ariaBusy = state === "loading";
  byId("summary").textContent = state === "loading" ? "Translating…" : summary;
  byId("summary").classList.toggle("unmet", isFlagged);
  byId("text-notice").hidden = true;
  byId("copy").disabled = state !== "done";
}

async function copyTranslation() {
  const button = byId("copy");
  try {
    await navigator.clipboard.writeText(byId("translation").textContent);
    button.textContent = "Copied";
  } catch {
    // Only HTTPS and loopback pages have `navigator.clipboard`.
    getSelection().selectAllChildren(byId("translation"));
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
