// Finds a node by its name or id. It is a combobox, as the ARIA practices describe one.

import { counted, data, grouped, isCategory, nodes, pathTo } from "./data.js";
import { addressOf, element, isolated, members, note, pathOf } from "./dom.js";
import { folded, hasAny, hasEach, spellingsOf } from "./matching.js";
import { nodeColumns } from "./nodes.js";
import { Table } from "./table.js";

const MOST_MATCHES = 8;

// The other words may be those of its path, but one must be in its own name.
function matchesOf(query) {
  for (const node of nodes) {
    node.own ??= folded(`${node.title} ${node.id}`);
    node.text ??= `${node.own} ${folded(pathTo(node))}`;
  }
  const typed = folded(query);
  const spellings = spellingsOf(
    query,
    nodes.map((node) => node.text),
  );
  const ranks = nodes
    .filter((node) => hasEach(node.text, spellings))
    .map((node) => ({
      node,
      isExact: [node.name, node.title, node.id].some((name) => folded(name) === typed),
      ownWords: spellings.filter((forms) => hasAny(node.own, forms)).length,
      startsAWord: spellings[0].some((form) =>
        ` ${node.own}`.replace(/[(=/]/g, " ").includes(` ${form}`),
      ),
    }))
    .filter(({ ownWords }) => ownWords > 0);
  ranks.sort(
    (a, b) =>
      b.isExact - a.isExact ||
      b.ownWords - a.ownWords ||
      b.startsAWord - a.startsAWord ||
      isCategory(b.node) - isCategory(a.node) ||
      b.node.baskets - a.node.baskets,
  );
  return ranks.map(({ node }) => node);
}

function whyNoMatch() {
  if (!data.total) return "Nothing in the rows has a name like that.";
  const rare =
    data.leftOut && ` It leaves out ${counted(data.leftOut.nodes, "rare one")}, which may.`;
  return `Nothing on this page has a name like that.${rare || ""}`;
}

export function allMatches(query) {
  const found = matchesOf(query);
  const name = { ...nodeColumns.name, content: (node) => members([node]) };
  const figures = data.total ? [nodeColumns.worth, nodeColumns.baskets] : [];
  return [
    element(
      "section",
      { id: "found" },
      element("h1", { tabIndex: -1 }, "Names like “", isolated(query), "”"),
      note(found.length ? `${grouped(found.length)} found, the closest first.` : whyNoMatch()),
      found.length > 0 && new Table([name, ...figures], found).element,
    ),
  ];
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
  const choose = ({ address }) => {
    input.value = "";
    setOpen(false);
    go(address);
  };
  const offerOf = (node) => ({
    address: addressOf(node),
    content: [
      element("span", {}, isolated(node.title), pathOf(node)),
      node.baskets && element("small", {}, counted(node.baskets, "basket")),
    ],
  });
  const option = (offer, at) =>
    element(
      "li",
      { id: `match-${at}`, role: "option", onclick: () => choose(offer) },
      offer.content,
    );
  const update = () => {
    if (!folded(input.value)) return setOpen(false);
    const found = matchesOf(input.value);
    shown = found.slice(0, MOST_MATCHES).map(offerOf);
    if (found.length > MOST_MATCHES) {
      shown.push({
        address: `#find-${new URLSearchParams({ name: input.value.trim() })}`,
        content: element("b", {}, `${grouped(found.length - MOST_MATCHES)} more match. Show all`),
      });
    }
    list.replaceChildren(...shown.map(option));
    document.getElementById("no-match").textContent = found.length ? "" : whyNoMatch();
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
