// Uploads and downloads the glossary. The server reads and writes the files.

import * as api from "./api.js";
import { byId, counted, notify } from "./dom.js";
import { checkUpload, onChosen, onDropped, save } from "./files.js";
import { isBlank, isComplete } from "./glossary.js";

export function setUpGlossaryFiles(glossary, table, limit) {
  const notice = byId("glossary-notice");
  const showError = (error) => notify(notice, error.message, { kind: "error" });

  async function upload(file, ...others) {
    const { pair } = glossary;
    checkUpload(file, others, limit);
    notify(notice, `Reading ${file.name}…`);
    const { entries, warnings } = await api.parseGlossary(file, pair);
    if (pair !== glossary.pair) throw new Error(`The languages have changed. Upload ${file.name} again.`);
    table.replace(entries, `Loaded ${counted(entries.length, "entry", "entries")} from ${file.name}.`, warnings);
  }

  async function download() {
    const { entries, pair } = glossary;
    const workbook = await api.exportGlossary(entries.filter(isComplete), pair);
    save(workbook, `glossary.${pair.source_lang}-${pair.target_lang}.xlsx`);
    const details = entries
      .filter((entry) => !isComplete(entry) && !isBlank(entry))
      .map((entry) => entry.source || entry.targets.join("; "));
    if (details.length) notify(notice, "The download leaves out these unfinished entries:", { kind: "warning", details });
  }

  const take = (...files) => upload(...files).catch(showError);
  onChosen(byId("upload"), byId("glossary-file"), take);
  onDropped(byId("glossary"), byId("glossary"), take);
  byId("download").addEventListener("click", () => download().catch(showError));
}
