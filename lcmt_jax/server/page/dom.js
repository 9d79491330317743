// Builds elements. Strings only ever become text nodes, so a user's text is never read as HTML.

const MOST_DETAILS = 200;

export const byId = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** Shows a message in a `.notice`, with a list of `details` and a button for each of `actions`. */
export function notify(notice, message, { kind = "", details = [], actions = {} } = {}) {
  const buttons = Object.entries(actions).map(([label, onclick]) =>
    element("button", { type: "button", onclick }, label));
  const lines = details.slice(0, MOST_DETAILS);
  if (details.length > lines.length) lines.push(`and ${details.length - lines.length} more`);
  notice.className = `notice ${kind}`;
  notice.replaceChildren(element("p", {}, message), ...buttons);
  if (lines.length) notice.append(element("ul", {}, ...lines.map((line) => element("li", {}, line))));
  notice.hidden = false;
}
