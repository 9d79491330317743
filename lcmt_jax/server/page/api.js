// The server's routes. A failure is an Error whose message can be shown to the user.

import { askForKey, hasKey, keyHeaders } from "./key.js";

let needsKey = false;

async function send(path, body, { signal, method = body ? "POST" : "GET" } = {}) {
  const isJson = body && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(path, {
      method,
      headers: { ...keyHeaders(), ...(isJson && { "Content-Type": "application/json" }) },
      body: isJson ? JSON.stringify(body) : body,
      signal,
    });
  } catch {
    throw new Error("The server cannot be reached. Check that it is running.");
  }
  if (response.ok) return response;
  if (response.status === 403 && needsKey) {
    await askForKey();
    return send(path, body, { signal, method });
  }
  if (response.status === 429) throw new Error("The server is busy. Try again in a moment.");
  const { message } = await response.json().catch(() => ({}));
  throw new Error(`The server refused this: ${message ?? `status ${response.status}`}`);
}

const json = async (...request) => (await send(...request)).json();
const blob = async (...request) => (await send(...request)).blob();
const languages = ({ source_lang, target_lang }) => ({ source_lang, target_lang });

function form(fields) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) data.append(name, value);
  return data;
}

export async function connect() {
  needsKey = (await json("health")).key_required;
  if (needsKey && !hasKey()) await askForKey();
  return json("lcmt/info");
}

/** If `entries` is undefined, the server's own glossary applies. */
export async function translate(text, pair, entries, signal) {
  const body = { text: [text], ...languages(pair), glossary_entries: entries };
  return (await json("v2/translate", body, { signal })).translations[0];
}

export const defaultGlossary = (pair) =>
  json(`lcmt/glossary/default?${new URLSearchParams(languages(pair))}`);

export const parseGlossary = (file, pair) =>
  json("lcmt/glossary/parse", form({ file, ...languages(pair) }));

export const exportGlossary = (entries, pair) =>
  blob("lcmt/glossary/export", { ...languages(pair), entries });

/** `entries` is their JSON as a file, since a plain field holds only 1 MiB. */
export const submitDocument = (file, pair, entries) =>
  json("v2/document", form({ file, ...languages(pair), glossary_entries: entries }));

export const documentStatus = ({ document_id, document_key }) =>
  json(`v2/document/${document_id}`, { document_key });

export const documentResult = ({ document_id, document_key }) =>
  blob(`v2/document/${document_id}/result`, { document_key });

export const cancelDocument = ({ document_id, document_key }) =>
  send(`lcmt/document/${document_id}`, { document_key }, { method: "DELETE" });
