// Where the money sits under one node. What is too small for its label goes in a list.

import { counted, data, grouped, isCategory, percent, unlistedUnder } from "./data.js";
import { addressOf, element, gauge, isolated, link, note } from "./dom.js";
import { Table } from "./table.js";
import { squarified } from "./treemap.js";

const MOST_TILES = 30;
const LONGEST_WORD = 16;

const worthOf = (node) => node.worth;
const worthOfAll = (nodes) => nodes.reduce((total, node) => total + worthOf(node), 0);

export function mapOf(parent) {
  const children = parent.children.filter((node) => node.utility);
  children.sort((a, b) => worthOf(b) - worthOf(a));
  const gainers = children.filter((node) => worthOf(node) > 0).slice(0, MOST_TILES);
  const [caption, board, rest] = [note(), element("div", { className: "board" }), element("div")];

  // Labels can be measured only once the map is in view and has a width.
  const draw = (width) => {
    const count = drawTiles(board, gainers, parent, width);
    caption.textContent = captionOf(gainers.slice(0, count), parent);
    rest.replaceChildren(...theRest(children.slice(count), parent, count).filter(Boolean));
  };
  return element("div", { className: "map" }, gauge(draw), caption, board, rest);
}

// The boxes always fill the board, however little of the money they hold.
function captionOf(drawn, parent) {
  const all = parent.children.length + unlistedUnder(parent).count;
  if (!drawn.length) {
    return parent.children.some((node) => node.utility)
      ? "Nothing that the page lists here has a value above zero."
      : all > 0
        ? "Everything here is too rare to list."
        : "Nothing was sold.";
  }
  if (drawn.length === all) return "A box is as large as its value. Click one to open it.";
  const share = percent(worthOfAll(drawn), worthOf(parent));
  const part = share && `, with ${share} of the value`;
  return `The map has only the largest ${drawn.length} of ${grouped(all)}${part}. Click a box to open it.`;
}

// Draws as many as have room for their labels, and says how many those are.
function drawTiles(board, nodes, parent, width) {
  const tiles = nodes.map((node) => tileOf(node, parent));
  board.style.setProperty("--width", width);
  for (; tiles.length; tiles.pop()) {
    const height = Math.min(width < 600 ? 520 : 440, 100 + 70 * tiles.length);
    const boxes = squarified(nodes.slice(0, tiles.length).map(worthOf), width, height);
    for (const [at, box] of boxes.entries()) {
      Object.assign(tiles[at].style, {
        left: `${(100 * box.left) / width}%`,
        top: `${(100 * box.top) / height}%`,
        width: `${(100 * box.width) / width}%`,
        height: `${(100 * box.height) / height}%`,
      });
      tiles[at].style.setProperty("--size", worthOf(nodes[at]) / worthOf(nodes[0]));
    }
    board.style.aspectRatio = width / height;
    board.replaceChildren(...tiles);
    if (tiles.length === 1 || tiles.every(fitsItsLabel)) break;
  }
  return tiles.length;
}

const fitsItsLabel = (tile) =>
  tile.scrollWidth <= tile.clientWidth && tile.scrollHeight <= tile.clientHeight;

function tileOf(node, parent) {
  const hasLongWord = node.name.split(/[ =/]/).some((word) => word.length > LONGEST_WORD);
  // A browser would not break `subclass=5602` or `SAUSAGE/BACON` by itself.
  const name = node.name.split(/(?<=[=/])/).flatMap((part) => [part, element("wbr")]);
  const share = percent(worthOf(node), worthOf(parent));
  return element(
    "a",
    {
      href: addressOf(node),
      className: isCategory(node) ? "tile category" : "tile",
      title: node.title,
    },
    element("b", { className: hasLongWord ? "breakable" : "" }, isolated(name)),
    element("span", {}, node.utility),
    share && element("span", {}, share),
  );
}

function theRest(nodes, parent, drawn) {
  const unlisted = unlistedUnder(parent);
  const losers = nodes.filter((node) => worthOf(node) < 0).length;
  const columns = [
    { name: "name", heading: "Name", text: (node) => node.title, content: link },
    { name: "value", heading: "Value", text: (node) => node.utility, value: worthOf },
    {
      name: "share",
      heading: "Share",
      text: (node) => percent(node.worth, parent.worth),
      value: worthOf,
    },
    {
      name: "baskets",
      heading: "Baskets",
      text: (node) => grouped(node.baskets),
      value: (node) => node.baskets,
    },
  ];
  const summary = `Not on the map: ${grouped(nodes.length)}${drawn ? " more" : ""}`;
  const largestFirst = nodes.toSorted((a, b) => Math.abs(worthOf(b)) - Math.abs(worthOf(a)));
  return [
    nodes.length > 0 &&
      element(
        "details",
        { open: !drawn },
        element("summary", {}, summary, losers && ` (${grouped(losers)} below zero)`),
        new Table(columns, largestFirst).element,
      ),
    unlisted.count > 0 &&
      note(
        `The page leaves out ${counted(unlisted.count, "rare one")} here, with a value of ${unlisted.utility} in all. `,
        `None is in more than ${counted(data.leftOut.most_baskets, "basket")}.`,
      ),
  ];
}
