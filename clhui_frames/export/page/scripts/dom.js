// Builds elements. Text goes in only as text nodes, so no name is ever read as markup.

import { pathTo, root } from "./data.js";

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Isolated, so that a name written from right to left does not reorder its neighbours.
export const isolated = (text) => element("bdi", {}, text);

export const note = (...children) => element("p", { className: "note" }, ...children);

export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

// A button that opens and closes something. `onToggle` is told whether that is now open.
export function toggle(text, onToggle) {
  const made = button(text, () => {
    const isOpen = made.ariaExpanded === "false";
    made.ariaExpanded = String(isOpen);
    onToggle(isOpen);
  });
  made.ariaExpanded = "false";
  return made;
}

export const addressOf = (node) => (node === root ? "#map" : `#node-${node.place}`);

export const link = (node) => element("a", { href: addressOf(node) }, isolated(node.title));

export const pathOf = (node) => pathTo(node) && element("small", {}, isolated(pathTo(node)));

export function members(nodes) {
  const member = (node) => element("span", { className: "member" }, link(node), pathOf(node));
  return element("span", { className: "members" }, nodes.map(member));
}

// An element that calls back once it is in view, and whenever its width changes. It has no
// height, so that what the callback draws beside it does not change what is observed.
export function gauge(onWidth) {
  const made = element("div");
  let known = 0;
  new ResizeObserver(() => {
    if (!made.clientWidth || made.clientWidth === known) return;
    known = made.clientWidth;
    onWidth(known);
  }).observe(made);
  return made;
}
