// Marks spans of a text. As in the server's answers, a span counts Unicode code points.

import { element } from "./dom.js";

/** Fills `container` with the text. A mark is `{span, term, title, isUnmet}`; they may overlap. */
export function showMarked(container, text, marks) {
  const characters = Array.from(text);
  const edges = new Set([0, characters.length, ...marks.flatMap((mark) => mark.span)]);
  const cuts = [...edges].sort((a, b) => a - b);
  const content = new DocumentFragment();
  cuts.slice(1).forEach((end, index) => {
    const start = cuts[index];
    const part = characters.slice(start, end).join("");
    const over = marks.filter(({ span }) => span[0] <= start && end <= span[1]);
    content.append(over.length ? markElement(part, over) : part);
  });
  container.replaceChildren(content);
}

function markElement(text, marks) {
  const node = element("mark", { title: marks.map((mark) => mark.title).join("\n") }, text);
  node.classList.toggle("unmet", marks.some((mark) => mark.isUnmet));
  node.dataset.terms = marks.map((mark) => mark.term).join(" ");
  return node;
}

/** The marks that an edit did not touch, at their new places, so that typing does not blink. */
export function afterEdit(marks, oldText, newText) {
  const [before, after] = [Array.from(oldText), Array.from(newText)];
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const moved = (mark) => ({ ...mark, span: mark.span.map((at) => at + after.length - before.length) });
  return [
    ...marks.filter(({ span }) => span[1] <= head),
    ...marks.filter(({ span }) => span[0] >= before.length - tail).map(moved),
  ];
}
