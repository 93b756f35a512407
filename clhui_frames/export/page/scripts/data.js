// The page's data, turned from columns into objects. Figures arrive as the text that is shown.

export const data = JSON.parse(document.getElementById("data").textContent);

export const grouped = (count) => count.toLocaleString("en-US");

export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

export function percent(part, whole) {
  const share = (100 * part) / whole;
  if (!(whole > 0) || Number.isNaN(share)) return "";
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

// What stands above level 1.
export const root = {
  place: -1,
  title: data.only ? `Sales of ${data.only}` : "All sales",
  utility: data.total?.utility ?? "",
  worth: data.total?.worth,
  baskets: data.total?.baskets,
  children: [],
};

const allSales = data.isFiltered ? "the sales that were not left out" : "all the sales";
const { groupHeading } = data.sheets.at(-1);

// What the figures of nodes and trends are about.
export const coverage = [
  data.only ? `the sales of ${data.only}` : allSales,
  data.span,
  groupHeading && !data.only && `for every ${groupHeading} together`,
]
  .filter(Boolean)
  .join(", ");

export const nodes = data.nodes.name.map((name, place) => ({
  place,
  name,
  id: data.nodes.id[place],
  level: data.nodes.level[place],
  utility: data.nodes.utility[place],
  worth: data.nodes.worth[place],
  baskets: data.nodes.baskets[place],
  children: [],
}));

for (const node of nodes) {
  node.parent = nodes[data.nodes.parent[node.place]] ?? root;
  node.parent.children.push(node);
  node.title = data.nodes.isCode[node.place] ? `${node.name} (${node.parent.name})` : node.name;
}

// From level 1 down to the node itself.
export const lineage = (node) => (node === root ? [] : [...lineage(node.parent), node]);

export const pathTo = (node) =>
  lineage(node.parent)
    .map((above) => above.title)
    .join(" › ");

// A taxonomy may start with one node for the whole shop, which is no department.
const shopUnder = (node) => {
  const [first, ...others] = node.children;
  return first?.children.length && !others.length ? shopUnder(first) : node;
};
export const wholeShop = shopUnder(root);
const departmentPlace = lineage(wholeShop).length;

export const departmentOf = (node) => lineage(node)[departmentPlace] ?? node;

// The children that the page has no room for.
export function unlistedUnder(node) {
  const [count, utility] = data.nodes.unlisted[node.place] ?? [0, "0"];
  return { count, utility };
}

export const isCategory = (node) => node.children.length > 0 || unlistedUnder(node).count > 0;

export const decoded = ({ words, codes }, at) => words[codes[at]];

// The rows of one of many small tables. A row is its place `at` in their columns.
export const rowsOf = (tables, owner) =>
  tables.of.flatMap((of, at) => (of === owner ? [{ at }] : []));

export const sheets = data.sheets.map((sheet) => ({
  ...sheet,
  rows: sheet.csv.map((csv, at) => {
    const sides = sheet.sides.map((side) => side[at].map((place) => nodes[place]));
    return {
      sheet,
      at,
      csv,
      sides,
      members: sides.flat(),
      group: sheet.group[at],
    };
  }),
}));
