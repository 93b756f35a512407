// Finds a node by its name or id. It is a combobox, as the ARIA practices describe one.

import { counted, data, folded, grouped, isCategory, nodes, wordsOf } from "./data.js";
import { addressOf, element, isolated, pathOf } from "./dom.js";

const MOST_MATCHES = 8;

// Exact names come first, then those with a word that starts so; categories before products.
function matchesOf(query) {
  const words = wordsOf(query);
  const typed = words.join(" ");
  const found = nodes.filter((node) => {
    node.text ??= folded(`${node.title} ${node.id}`);
    return words.every((word) => node.text.includes(word));
  });
  const ranks = found.map((node) => ({
    node,
    isExact: folded(node.name) === typed || folded(node.id) === typed,
    startsAWord: ` ${node.text}`.replace(/[(=/]/g, " ").includes(` ${words[0]}`),
  }));
  ranks.sort(
    (a, b) =>
      b.isExact - a.isExact ||
      b.startsAWord - a.startsAWord ||
      isCategory(b.node) - isCategory(a.node) ||
      b.node.baskets - a.node.baskets,
  );
  return ranks.map(({ node }) => node);
}

function remarkOn(found) {
  if (found.length > MOST_MATCHES) return `${grouped(found.length - MOST_MATCHES)} more match.`;
  if (found.length) return "";
  if (!data.total) return "Nothing in the rows has that name.";
  if (!Object.keys(data.nodes.unlisted).length) return "Nothing sold has that name.";
  return "Nothing here has that name. The page leaves out the rarest products.";
}

export function startSearch(input, go) {
  const list = document.getElementById("matches");
  let shown = [];
  let active = 0;

  const setOpen = (isOpen) => {
    list.parentNode.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
    if (!isOpen) input.removeAttribute("aria-activedescendant");
  };
  const activate = (place) => {
    active = (place + shown.length) % shown.length;
    for (const [at, option] of [...list.children].entries()) {
      option.ariaSelected = String(at === active);
    }
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  };
  const choose = (node) => {
    input.value = "";
    setOpen(false);
    go(addressOf(node));
  };
  const option = (node, at) =>
    element(
      "li",
      { id: `match-${at}`, role: "option", onclick: () => choose(node) },
      element("span", {}, isolated(node.title), pathOf(node)),
      node.baskets && element("small", {}, counted(node.baskets, "basket")),
    );
  const update = () => {
    if (!input.value.trim()) return setOpen(false);
    const found = matchesOf(input.value);
    shown = found.slice(0, MOST_MATCHES);
    list.replaceChildren(...shown.map(option));
    document.getElementById("no-match").textContent = remarkOn(found);
    setOpen(true);
    activate(0);
  };

  input.oninput = update;
  input.onfocus = update;
  input.onblur = () => setOpen(false);
  // The box keeps the focus, or the list would close before the click.
  list.parentNode.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    // Enter also ends the composing of Japanese text, and must then choose nothing.
    if (event.isComposing || list.parentNode.hidden || !shown.length) return;
    const action = {
      ArrowDown: () => activate(active + 1),
      ArrowUp: () => activate(active - 1),
      Enter: () => choose(shown[active]),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };
}
