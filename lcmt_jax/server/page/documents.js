// Translates a document: uploads it, follows its progress, and offers the result.

import * as api from "./api.js";
import { byId, notify } from "./dom.js";
import { checkUpload, onChosen, onDropped, save } from "./files.js";

const POLL_MS = 500;
const notice = byId("document-notice");

export function setUpDocuments(glossary, endings, limit) {
  let isBusy = false;

  async function take(file, ...others) {
    byId("document").scrollIntoView({ block: "nearest" });
    if (isBusy) return notify(notice, "Wait until this document is done.", { kind: "warning" });
    isBusy = byId("choose").disabled = notice.hidden = true;
    try {
      checkUpload(file, others, limit);
      const edited = glossary.toSend();
      const entries = edited && new Blob([JSON.stringify(edited)]);
      if (entries) checkUpload({ name: `${file.name} with the glossary`, size: file.size + entries.size }, [], limit);
      await translate(file, glossary.pair, entries);
    } catch (error) {
      byId("job").hidden = byId("save").hidden; // An earlier result is still on offer.
      notify(notice, error.message, { kind: "error" });
    }
    isBusy = byId("choose").disabled = false;
  }

  byId("formats").textContent = endings.join(" ");
  byId("document-file").accept = endings.join(",");
  onChosen(byId("choose"), byId("document-file"), take);
  onDropped(document.documentElement, byId("document"), take);
  addEventListener("beforeunload", (event) => isBusy && event.preventDefault());
}

async function translate(file, pair, entries) {
  byId("job-name").textContent = file.name;
  byId("job").hidden = byId("progress").hidden = byId("cancel").hidden = false;
  byId("save").hidden = true;
  showProgress("Uploading…");
  const cancelling = new AbortController();
  byId("cancel").onclick = () => {
    cancelling.abort();
    showProgress("Cancelling…");
  };
  // The upload is not aborted: the server might accept it, and then nothing could stop it.
  const handle = await api.submitDocument(file, pair, entries);
  const job = await untilDone(handle, cancelling.signal);
  byId("cancel").hidden = true;
  if (!job) {
    await api.cancelDocument(handle);
    byId("job").hidden = true;
    return notify(notice, `Cancelled ${file.name}.`);
  }
  const { counts, problems } = job;
  // The server gives the result out once, so it is kept here.
  const result = await api.documentResult(handle);
  const name = file.name.replace(/(\.[^.]*)?$/, (ending) => `.${pair.target_lang}${ending}`);
  const listed = Object.entries(counts).map(([kind, count]) => `${count.toLocaleString("en")} ${kind}`);
  byId("job-status").textContent = `Units: ${listed.join(", ")}`;
  byId("save").onclick = () => save(result, name);
  byId("save").hidden = false;
  byId("progress").hidden = notice.hidden = true;
  if (problems.length) notify(notice, "Check these units:", { kind: "warning", details: problems });
}

/** The document's last status, or null if the user cancelled it. */
async function untilDone(handle, signal) {
  for (;;) {
    const job = await api.documentStatus(handle);
    if (signal.aborted) return null;
    if (job.status === "done") return job;
    if (job.status === "error") throw new Error(job.error_message);
    if (job.status === "queued") showProgress("Waiting for its turn…");
    else if (!job.units_done) showProgress("Translating…");
    else showProgress(`${job.units_done} of ${job.units} units done…`, job.units_done / job.units);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function showProgress(text, share) {
  // A screen reader would repeat the same text if it were set again.
  if (byId("job-status").textContent !== text) byId("job-status").textContent = text;
  if (share) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
}
