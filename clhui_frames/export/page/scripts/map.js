// Where the money sits under one node. What is too small for its label goes in a list.

import { counted, data, grouped, isCategory, percent, unlistedUnder } from "./data.js";
import { addressOf, element, gauge, isolated, note } from "./dom.js";
import { nodeColumns } from "./nodes.js";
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
  const [caption, board] = [note(), element("div", { className: "board" })];
  const rest = theRest(parent);

  // Labels can be measured only once the map is in view and has a width.
  const draw = (width) => {
    const focused = map.querySelector("a:focus")?.getAttribute("href");
    map.style.setProperty("--width", width);
    const count = drawTiles(board, gainers, parent, width);
    caption.textContent = captionOf(gainers.slice(0, count), parent);
    rest.show(children.slice(count), count > 0);
    const again = focused && map.querySelector(`a[href="${focused}"]`);
    if (again?.closest("details")) rest.element.open = true;
    again?.focus({ preventScroll: true });
  };
  const parts = [gauge(draw), caption, board, rest.element, whatIsUnlisted(parent)];
  const map = element("div", { className: "map" }, parts);
  return map;
}

// The boxes always fill the board, however little of the money they hold.
function captionOf(drawn, parent) {
  const all = parent.children.length + unlistedUnder(parent).count;
  if (!all) return "Nothing was sold.";
  if (!parent.children.some((node) => node.utility)) return "Everything here is too rare to list.";
  if (!drawn.length) return "Nothing that the page lists here has a value above zero.";
  if (drawn.length === all) return "A box is as large as its value, and opens to its figures.";
  const share = percent(worthOfAll(drawn), worthOf(parent));
  const part = share && `, with ${share} of the value`;
  return `The map has only the largest ${drawn.length} of ${grouped(all)}${part}. Each box opens to its figures.`;
}

// Draws as many as have room for their labels, and says how many those are.
function drawTiles(board, nodes, parent, width) {
  const tiles = nodes.map((node) => tileOf(node, parent));
  for (; tiles.length; tiles.pop()) {
    // On a phone the boxes must lie one above the other to have room for their labels.
    const height =
      width < 600
        ? Math.min(560, Math.max(170, width * (tiles.length - 0.75)))
        : Math.min(440, 100 + 70 * tiles.length);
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

function theRest(parent) {
  const { name, worth, baskets } = nodeColumns;
  const share = {
    name: "share",
    heading: "Share",
    value: worthOf,
    text: (node) => percent(node.worth, parent.worth),
  };
  const [summary, table] = [element("summary"), new Table([name, worth, share, baskets], [])];
  const list = element("details", { hidden: true }, summary, table.element);
  const show = (nodes, isBesideBoxes) => {
    const losers = nodes.filter((node) => worthOf(node) < 0).length;
    const below = losers ? ` (${grouped(losers)} below zero)` : "";
    summary.textContent = `Not on the map: ${grouped(nodes.length)}${isBesideBoxes ? " more" : ""}${below}`;
    list.hidden = !nodes.length;
    list.open ||= !isBesideBoxes;
    if (nodes.length === table.rows.length) return;
    table.show(nodes.toSorted((a, b) => Math.abs(worthOf(b)) - Math.abs(worthOf(a))));
  };
  return { element: list, show };
}

function whatIsUnlisted(parent) {
  const { count, utility } = unlistedUnder(parent);
  return (
    count > 0 &&
    note(
      `The page leaves out ${counted(count, "rare one")} here, with a value of ${utility} in all. `,
      `None is in more than ${counted(data.leftOut.most_baskets, "basket")}.`,
    )
  );
}
