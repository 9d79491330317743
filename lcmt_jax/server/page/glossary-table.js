// The glossary as a table that can be searched and edited.

import { byId, counted, notify } from "./dom.js";
import { blankEntry, isBlank, isComplete, setWords } from "./glossary.js";

const PAGE_ROWS = 50;
const list = byId("entries");
const filter = byId("filter");

/** Shows a page of rows at a time, so that a termbase of any size stays quick. */
export class GlossaryTable {
  #rows = PAGE_ROWS;

  constructor(glossary) {
    this.glossary = glossary;
    glossary.addEventListener("replace", () => this.#showRows());
    glossary.addEventListener("change", () => this.#showTotals());
    filter.addEventListener("input", () => this.#search(filter.value));
    byId("more").addEventListener("click", () => {
      this.#rows += PAGE_ROWS;
      this.#showRows();
      list.children[this.#rows - PAGE_ROWS].querySelector("input").focus();
    });
    byId("add").addEventListener("click", () => {
      glossary.entries = [blankEntry(), ...glossary.entries.filter((entry) => !isBlank(entry))];
      this.#search("");
      list.querySelector("input").focus();
    });
    byId("reset").addEventListener("click", () => this.replace(null, "Went back to the server's glossary."));
  }

  /** Puts the caret in the translations of the entry with this source. */
  open(source) {
    const find = () => [...list.querySelectorAll("[name=source]")].find((input) => input.value === source);
    if (!find()) this.#search(source);
    find()?.nextElementSibling.focus();
  }

  /** Replaces all entries, and offers to undo that. The offer takes the focus. */
  replace(entries, message, warnings = []) {
    const before = this.glossary.isEdited ? this.glossary.entries : null;
    const undo = () => {
      this.glossary.replace(before);
      byId("add").focus();
    };
    const notice = byId("glossary-notice");
    this.glossary.replace(entries);
    const details = this.glossary.isKept ? warnings : [notice.textContent, ...warnings];
    notify(notice, message, { kind: details.length ? "warning" : "", details, actions: { Undo: undo } });
    notice.querySelector("button").focus();
  }

  #search(query) {
    filter.value = query;
    this.#rows = PAGE_ROWS;
    this.#showRows();
  }

  #showRows() {
    const query = filter.value.trim().toLowerCase();
    const found = this.glossary.entries.filter(({ source, targets, avoid }) =>
      [source, ...targets, ...avoid].some((text) => text.toLowerCase().includes(query)));
    const isExact = (entry) => entry.source.toLowerCase() === query;
    if (query) found.sort((a, b) => isExact(b) - isExact(a));
    list.replaceChildren(...found.slice(0, this.#rows).map((entry) => this.#row(entry)));
    list.hidden = byId("entry-headings").hidden = !found.length;
    byId("no-entries").hidden = found.length > 0;
    byId("no-entries").textContent = this.glossary.entries.length
      ? "No entry matches."
      : "No terms yet. Add one, or drop a CSV, TSV, TBX or XLSX file here.";
    byId("more").hidden = found.length <= this.#rows;
    byId("more").textContent = `Show more of ${counted(found.length, "entry", "entries")}`;
  }

  #showTotals() {
    const { entries, isEdited, isKept } = this.glossary;
    const count = entries.filter(isComplete).length;
    byId("entry-count").textContent = counted(count, "entry", "entries");
    byId("download").disabled = !count;
    byId("reset").hidden = !isEdited;
    byId("glossary-notice").hidden = true;
    if (!isKept) {
      const message = "This browser cannot keep the glossary. Download it before you leave.";
      notify(byId("glossary-notice"), message, { kind: "warning" });
    }
  }

  #row(entry) {
    const row = byId("entry-row").content.firstElementChild.cloneNode(true);
    const [source, targets, avoid, inflect] = row.querySelectorAll("input");
    const check = () => (row.querySelector(".incomplete").hidden = isBlank(entry) || isComplete(entry));
    source.value = entry.source;
    targets.value = entry.targets.join("; ");
    avoid.value = entry.avoid.join("; ");
    inflect.checked = entry.inflect;
    source.lang = this.glossary.pair.source_lang;
    targets.lang = avoid.lang = this.glossary.pair.target_lang;
    if (!entry.source && isComplete(entry)) source.placeholder = "In any sentence";
    check();
    row.addEventListener("input", ({ target: input }) => {
      if (input === source) entry.source = input.value.trim();
      else if (input === inflect) entry.inflect = input.checked;
      else setWords(entry, input.name, input.value.split(";").map((word) => word.trim()).filter(Boolean));
      check();
      this.glossary.changed();
    });
    row.querySelector("button").addEventListener("click", () => {
      const rest = this.glossary.entries.filter((other) => other !== entry);
      this.replace(rest, entry.source ? `Removed “${entry.source}”.` : "Removed the entry.");
    });
    return row;
  }
}
