// Lists the glossary's entries that a translation used, and links each to its marks on both sides.

import { byId, counted, element } from "./dom.js";

const list = byId("terms");

function label({ entry, source, target }) {
  const banned = entry?.avoid.length ? `, never ${entry.avoid.join("; ")}` : "";
  return `${entry?.source ?? source} → ${entry?.targets.join("; ") || target}${banned}`;
}

/** Lists the terms of a result. Returns the marks of both sides, and a line that sums them up. */
export function showTerms({ terms, unmet, skipped }, openEntry) {
  const items = new Map();
  const marks = { source: [], target: [] };
  for (const term of terms) {
    const isUnmet = term.span === null;
    const title = `${isUnmet ? "⚠ Unmet: " : ""}${label(term)}`;
    if (!items.has(title)) {
      const onclick = () => openEntry(term.entry?.source ?? term.source);
      const className = isUnmet ? "term unmet" : "term";
      const button = element("button", { type: "button", className, title: "Edit this entry", onclick }, title);
      button.dataset.terms = items.size;
      items.set(title, button);
    }
    const mark = { term: items.get(title).dataset.terms, title, isUnmet };
    if (term.source_span) marks.source.push({ ...mark, span: term.source_span });
    if (term.span) marks.target.push({ ...mark, span: term.span });
  }
  // `unmet` also has what is no term: a banned word, a lost number, or why nothing was translated.
  const missing = terms.filter((term) => term.span === null);
  const others = unmet.filter((problem) => !missing.some((term) => term.target === problem));
  const note = (kind, text) => items.set(text, element("span", { className: `term ${kind}` }, text));
  for (const problem of others) note("unmet", `⚠ ${problem}`);
  for (const match of skipped) note("skipped", `Not applied: ${match.source} → ${match.target} (${match.reason})`);

  const isFlagged = (item) => item.classList.contains("unmet");
  const sorted = [...items.values()].sort((a, b) => isFlagged(b) - isFlagged(a));
  list.replaceChildren(...sorted.map((item) => element("li", {}, item)));
  const summary = [
    terms.length && `${terms.length - missing.length} of ${counted(terms.length, "term")} met`,
    others.length && `${counted(others.length, "problem")} to check`,
  ];
  return { marks, summary: summary.filter(Boolean).join(", "), isFlagged: sorted.some(isFlagged) };
}

/** Emphasises these terms in the source, the translation and the list. */
export function activate(terms) {
  for (const node of document.querySelectorAll("[data-terms]")) {
    node.classList.toggle("active", node.dataset.terms.split(" ").some((term) => terms.includes(term)));
  }
}

const termsOf = (node) => node?.dataset.terms?.split(" ") ?? [];

list.addEventListener("focusin", (event) => activate(termsOf(event.target)));
list.addEventListener("focusout", () => activate([]));
list.parentElement.addEventListener("pointerleave", () => activate([]));
list.parentElement.addEventListener("pointermove", ({ clientX, clientY }) => {
  // The source's marks lie under its textarea, so they get no events and show no title.
  const node = document.elementsFromPoint(clientX, clientY).find((found) => found.dataset.terms);
  byId("source").title = node?.title ?? "";
  activate(termsOf(node));
});
