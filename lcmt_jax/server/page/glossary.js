// The entries of the chosen language pair: the server's, until the user changes them.

import { store, stored } from "./storage.js";

export const blankEntry = () =>
  ({ source: "", targets: [], avoid: [], inflect: true, preferred: [], parts_of_speech: {} });

export const isBlank = (entry) => !(entry.source || entry.targets.length || entry.avoid.length);

/** An entry without a source only bans its words, in every sentence. */
export const isComplete = ({ source, targets, avoid }) =>
  source ? targets.length + avoid.length > 0 : avoid.length > 0 && targets.length === 0;

/** Sets an entry's `targets` or `avoid`. A word that is retyped keeps its rank and part of speech. */
export function setWords(entry, field, words) {
  const old = entry[field];
  const isRetyped = (word) =>
    old.length === words.length && old.includes(word) && !words.includes(word);
  const renamed = (word) => (isRetyped(word) ? words[old.indexOf(word)] : word);
  entry[field] = words;
  entry.preferred = entry.preferred.map(renamed).filter((word) => entry.targets.includes(word));
  entry.parts_of_speech = Object.fromEntries(
    Object.entries(entry.parts_of_speech)
      .map(([word, parts]) => [renamed(word), parts])
      .filter(([word]) => entry.targets.includes(word) || entry.avoid.includes(word)),
  );
}

/** Fires `change` after every change, and `replace` too if it has a new list of entries. */
export class Glossary extends EventTarget {
  pair;
  entries = [];
  isEdited = false;
  /** False if the browser could not keep the last change. */
  isKept = true;
  #defaults = [];

  get #name() {
    return `glossary.1.${this.pair.source_lang}.${this.pair.target_lang}`;
  }

  open(pair, defaults) {
    this.pair = pair;
    this.#defaults = defaults;
    const kept = stored(this.#name);
    this.replace(Array.isArray(kept) ? kept : null);
  }

  /** With null, goes back to the server's entries. */
  replace(entries) {
    this.entries = entries ?? structuredClone(this.#defaults);
    this.changed(entries !== null);
    this.dispatchEvent(new Event("replace"));
  }

  /** To be called after an entry was changed in place. */
  changed(isEdited = true) {
    this.isEdited = isEdited;
    const filled = this.entries.filter((entry) => !isBlank(entry));
    this.isKept = store(this.#name, isEdited ? filled : null) || !isEdited;
    this.dispatchEvent(new Event("change"));
  }

  /** Undefined while the server's own entries apply, which saves sending them. */
  toSend() {
    return this.isEdited ? this.entries.filter(isComplete) : undefined;
  }
}
