// How rows do in each group, and what a group's own list lacks.

import { counted, data, decoded, rowsOf, sheets } from "./data.js";
import { element, isolated, members, note } from "./dom.js";
import { figureColumns } from "./grid.js";
import { Table } from "./table.js";

// Only the last sheet can have groups.
const bySheet = sheets.at(-1);

const groupNoun = bySheet.groupHeading.length <= 12 ? bySheet.groupHeading : "group";

export const groupColumn = {
  name: "its group",
  heading: bySheet.groupHeading,
  text: (row) => row.group,
  content: (row) => isolated(row.group),
};

export const groupOpener = bySheet.groupHeading && { label: `By ${groupNoun}`, of: inEachGroup };

const { listed } = data.breakdown ?? {};
const listedColumn = {
  name: "listed",
  heading: "In its list",
  text: ({ at }) => decoded(listed, at),
};

const breakdownColumns = () => [
  ...figureColumns(data.breakdown.columns),
  ...(listed ? [listedColumn] : []),
];

function inEachGroup(row) {
  const place = row.sheet.breakdown[row.at] ?? null;
  if (place === null) return amongTheRows(row);
  const { group, groups, unnamedGroups } = data.breakdown;
  const lines = rowsOf(data.breakdown, place).map(({ at }) => ({ at, group: groups[group[at]] }));
  const others = groups.length - lines.length;
  return [
    new Table([groupColumn, ...breakdownColumns()], lines).element,
    others > 0 && note(`No basket holds it in ${counted(others, "more group")}.`),
    unnamedGroups > 0 &&
      note(
        `The page leaves out ${counted(unnamedGroups, "group")} with no ${data.noun} of its own.`,
      ),
  ];
}

function amongTheRows(row) {
  const key = ({ sides }) => sides.map((side) => side.map((node) => node.place)).join(";");
  const same = bySheet.rows.filter((other) => key(other) === key(row));
  return [
    same.length > 0 && new Table([groupColumn, ...figureColumns(bySheet.columns)], same).element,
    !data.isComparison &&
      note(
        same.length > 0 && "These are the groups in which it is a row. ",
        data.breakdown
          ? "To stay small, the page has figures in every group only for its best rows."
          : "The page has no figures for other groups.",
      ),
  ];
}

// For a list of the groups' own bundles. `group` is the one that is chosen, if any.
export function absentFrom(group) {
  const why = note(
    `Each ${groupNoun}'s list has only what its own baskets prove. A bundle that is missing may still sell there: the ${groupNoun} may have too few baskets or customers to be sure.`,
  );
  if (!listed) return [why];
  const { of, group: places, groups } = data.breakdown;
  const overall = new Map(sheets[0].rows.map((row) => [sheets[0].breakdown[row.at], row]));
  const lines = of
    .map((place, at) => ({ at, row: overall.get(place) }))
    .filter(({ at, row }) => row && groups[places[at]] === group && decoded(listed, at) !== "yes");
  if (!lines.length) return [why];
  const name = {
    name: "bundle",
    heading: sheets[0].sideHeadings[0],
    text: ({ row }) => row.members.map((node) => node.title).join(" + "),
    content: ({ row }) => members(row.members),
  };
  const summary = element(
    "summary",
    {},
    "Bundles of all the sales that sell here, but are not in this list",
  );
  const table = new Table([name, ...breakdownColumns()], lines);
  return [why, element("details", {}, summary, table.element)];
}
