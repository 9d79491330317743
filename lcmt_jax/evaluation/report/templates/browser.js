"use strict";
const SETS = JSON.parse(document.getElementById("sets").textContent);
// In the order of the states in run_files.py.
const STATES = ["in-form", "other-form", "missing"];
const MISSING = 2, PAGE = 25, SHOWN_AT_FIRST = 4;
const byId = (id) => document.getElementById(id);
let first = 0;

// Strings become text nodes, so nothing in a sentence or a name is ever read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const currentSet = () => SETS[byId("set").value];
const shownSystems = () =>
  currentSet().systems.filter((_, index) => byId("systems").children[index].control.checked);

// Spans count code points. Where terms overlap, the worse state shows.
function output(system, line, terms) {
  const letters = Array.from(system.texts[line]), marks = system.marks[line];
  const stateAt = (at) =>
    Math.max(-1, ...marks.filter(([, start, end]) => start <= at && at < end).map(([s]) => s));
  const ends = marks.flatMap(([, ...span]) => span);
  const cuts = [...new Set([0, letters.length, ...ends])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, index) => {
    const text = letters.slice(cuts[index], end).join(""), state = stateAt(cuts[index]);
    return state < 0 ? text : element("mark", { className: STATES[state] }, text);
  });
  const missing = terms
    .filter((_, index) => marks[index][0] === MISSING)
    .map((term) => element("mark", { className: STATES[MISSING] }, term));
  return element("td", {}, element("div", { dir: "auto" }, ...parts), element("div", {}, ...missing));
}

function matchingLines(systems) {
  const state = byId("status").value, where = byId("where").value;
  const wanted = byId("search").value.toLowerCase();
  const judged = where === "" ? systems : [currentSet().systems[where]];
  return currentSet().sentences.flatMap(({ source, reference, terms }, line) => {
    const texts = [source, reference, ...terms, ...systems.map((system) => system.texts[line])];
    const hasState = (system) => system.marks[line].some(([found]) => found === Number(state));
    const matches =
      (state === "" || judged.some(hasState)) &&
      texts.some((text) => text.toLowerCase().includes(wanted));
    return matches ? [line] : [];
  });
}

function draw() {
  const systems = shownSystems(), lines = matchingLines(systems);
  const titles = ["Line", "Source and terms", "Reference", ...systems.map((system) => system.name)];
  const rows = lines.slice(first, first + PAGE).map((line) => {
    const { source, reference, terms } = currentSet().sentences[line];
    return element(
      "tr", {},
      element("td", {}, String(line + 1)),
      element("td", {}, element("div", { dir: "auto" }, source), element("div", {}, terms.join(", "))),
      element("td", { dir: "auto" }, reference),
      ...systems.map((system) => output(system, line, terms)),
    );
  });
  const header = element("tr", {}, ...titles.map((title) => element("th", {}, title)));
  byId("sentences").replaceChildren(header, ...rows);
  byId("count").value = lines.length
    ? `${first + 1} to ${first + rows.length} of ${lines.length} sentences`
    : "No sentence matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= lines.length;
}

function offerShownSystems() {
  const before = byId("where").selectedOptions[0]?.text, { systems } = currentSet();
  const option = (system) =>
    new Option(system.name, systems.indexOf(system), false, system.name === before);
  byId("where").replaceChildren(new Option("any system shown", ""), ...shownSystems().map(option));
}

function offerSystems() {
  const box = (index) => element("input", { type: "checkbox", checked: index < SHOWN_AT_FIRST });
  byId("systems").replaceChildren(
    ...currentSet().systems.map((system, index) => element("label", {}, box(index), system.name)),
  );
}

function update(changed) {
  if (changed === byId("set")) offerSystems();
  if (changed !== byId("where")) offerShownSystems();
  first = 0;
  draw();
}

byId("set").append(...SETS.map((set, index) => new Option(set.title, index)));
byId("controls").addEventListener("change", ({ target }) => target.id === "search" || update(target));
byId("search").addEventListener("input", ({ target }) => update(target));
byId("controls").addEventListener("submit", (event) => event.preventDefault());
for (const [id, step] of [["previous", -PAGE], ["next", PAGE]]) {
  byId(id).addEventListener("click", () => { first += step; draw(); });
}
update(byId("set"));
