// All that the page knows of one category or product.

import {
  coverage,
  data,
  decoded,
  grouped,
  isCategory,
  lineage,
  nodes,
  percent,
  root,
  rowsOf,
  sheets,
  wholeShop,
} from "./data.js";
import { element, isolated, link, members, note } from "./dom.js";
import { figureColumns } from "./grid.js";
import { mapOf } from "./map.js";
import { Rows } from "./rows.js";
import { Table } from "./table.js";

const section = (id, heading, ...children) =>
  element("section", { id }, element("h2", {}, heading), ...children);

export function profileOf(node) {
  const heading = element("h1", { tabIndex: -1 }, isolated(node.title));
  // Nothing lies outside the whole shop.
  const hasCompany = data.isTree && node.baskets && !lineage(wholeShop).includes(node);
  return [
    element(
      "section",
      {},
      trailTo(node),
      heading,
      node.id && note("Id: ", isolated(node.id)),
      salesOf(node),
    ),
    hasCompany && section("companions", "What goes with it", companionTable(node)),
    isCategory(node) && section("inside", "Where its money sits", mapOf(node)),
    sheets[0].sideHeadings.length > 0 &&
      section("its-rows", `The ${data.noun}s that it is in`, rowsWith(node)),
  ].filter(Boolean);
}

function trailTo(node) {
  const start = data.isTree ? link(root) : element("a", { href: "#answer" }, "The answer");
  const steps = [start, ...lineage(node.parent).map(link)].map((step) => element("li", {}, step));
  return element("nav", { className: "trail", ariaLabel: "Trail" }, element("ol", {}, steps));
}

function salesOf(node) {
  if (!node.baskets) return data.total && note("No basket holds it.");
  const figure = (heading, text, share, whole) =>
    element(
      "div",
      {},
      element("dt", {}, heading),
      element(
        "dd",
        {},
        element("b", {}, text),
        share && element("small", {}, `${share} of ${whole}`),
      ),
    );
  const share = percent(node.worth, root.worth);
  const figures = element(
    "dl",
    { className: "figures" },
    figure("Value", node.utility, share, "the total"),
    figure("Baskets", grouped(node.baskets), percent(node.baskets, root.baskets), "all baskets"),
  );
  return element("div", {}, figures, note("These are from ", isolated(coverage), "."));
}

function companionTable(node) {
  const { count, whyNone } = data.companions;
  const rows = rowsOf(data.companions, node.place);
  if (!rows.length) return note("None was found. ", decoded(whyNone, node.place));
  // It is undefined where the page leaves it out.
  for (const row of rows) row.companion = nodes[data.companions.companion[row.at]];
  const name = {
    name: "companion",
    heading: "Companion",
    text: ({ companion }) => companion?.title ?? "",
    content: ({ companion }) => (companion ? members([companion]) : "One that the page leaves out"),
  };
  const all = count[node.place];
  const which = all > rows.length ? `The ${rows.length} best of its ${grouped(all)}` : "All its";
  const columns = [name, ...figureColumns(data.companions.columns)];
  return [
    note(
      `${which} companions, ranked by the extra value of each. A bundle's extra value may be lower, as it counts only the part that earns least.`,
    ),
    new Table(columns, rows, { lead: "extra_utility" }).element,
  ];
}

function rowsWith(node) {
  const isIn = (row) => row.members.some((member) => lineage(member).includes(node));
  const parts = sheets.flatMap((sheet, at) => {
    const rows = sheet.rows.filter(isIn);
    const heading = at > 0 && element("h3", {}, "In each group on its own");
    return rows.length ? [heading, new Rows(sheet, rows).element] : [];
  });
  const beyond =
    data.rowsLeftOut > 0 &&
    `It may be in some of the ${grouped(data.rowsLeftOut)} that the page leaves out.`;
  if (!parts.length) return note("It is in none on this page. ", beyond);
  return [note(isCategory(node) && "These have it, or something under it. ", beyond), ...parts];
}
