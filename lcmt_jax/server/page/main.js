// Connects to the server, sets up the parts of the page, and switches the language pair.

import * as api from "./api.js";
import { setUpDocuments } from "./documents.js";
import { byId, element, notify } from "./dom.js";
import { setUpGlossaryFiles } from "./glossary-files.js";
import { GlossaryTable } from "./glossary-table.js";
import { Glossary } from "./glossary.js";
import { store, stored } from "./storage.js";
import { TextPanes } from "./text.js";

const glossary = new Glossary();
const table = new GlossaryTable(glossary);
const select = byId("pair");
const nameOf = (pair) => `${pair.source_name} → ${pair.target_name}`;

/** The result of `ask`. The page cannot be used without it, so a failure offers to try again. */
async function needed(ask) {
  byId("app").inert = true;
  for (;;) {
    byId("start-notice").hidden = true;
    try {
      return await ask();
    } catch (error) {
      await new Promise((retry) =>
        notify(byId("start-notice"), error.message, { kind: "error", actions: { "Try again": retry } }));
    }
  }
}

async function choose(pair) {
  const { entries } = await needed(() => api.defaultGlossary(pair));
  store("pair", nameOf(pair));
  byId("source").lang = byId("source-marks").lang = pair.source_lang;
  byId("translation").lang = byId("plain").lang = pair.target_lang;
  byId("source").placeholder = `Type or paste ${pair.source_name} text`;
  byId("source-heading").textContent = pair.source_name;
  byId("target-heading").textContent = pair.target_name;
  glossary.open(pair, entries);
  byId("app").inert = false;
}

const { pairs, document_endings, limits } = await needed(api.connect);
select.replaceChildren(...pairs.map((pair) => element("option", {}, nameOf(pair))));
select.selectedIndex = Math.max(0, pairs.map(nameOf).indexOf(stored("pair")));
select.disabled = pairs.length === 1;
select.addEventListener("change", () => choose(pairs[select.selectedIndex]).then(() => select.focus()));

new TextPanes(glossary, (source) => table.open(source));
setUpGlossaryFiles(glossary, table, limits.glossary_bytes);
setUpDocuments(glossary, document_endings, limits.document_bytes);
await choose(pairs[select.selectedIndex]);
byId("source").focus();
