// How one row did in each period.

import { coverage, data, rowsOf } from "./data.js";
import { element, isolated, note } from "./dom.js";
import { figureColumns } from "./grid.js";
import { Table } from "./table.js";

function drawn(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// parts.html draws the same.
function stripOf([solid, pale, zero], periods) {
  const box = { viewBox: `0 0 ${periods.length} 100`, preserveAspectRatio: "none" };
  return element(
    "div",
    { className: "strip" },
    drawn(
      "svg",
      { ...box, "aria-hidden": true },
      drawn("path", { class: "beyond", d: solid }),
      drawn("path", { class: "doubtful", d: pale }),
      drawn("line", { x2: periods.length, y1: zero, y2: zero }),
    ),
    element("small", {}, periods[0]),
    element("small", {}, periods.at(-1)),
  );
}

export function trendOf(row) {
  const { every, periods, isWhole, strips, columns } = data.trends;
  const place = row.sheet.trend[row.at];
  if (place === null) {
    return note(
      `The page has trends only for its best rows, and for none in fewer than ${data.fewestBaskets} baskets with a date.`,
    );
  }
  const lines = rowsOf(data.trends, place).map(({ at }, period) => ({ at, period }));
  const when = {
    name: "period",
    heading: every === "week" ? "Week from" : "Period",
    text: ({ period }) => periods[period] + (isWhole[period] ? "" : " (part)"),
    value: ({ period }) => period,
  };
  const [worth, ...others] = figureColumns(columns);
  const best = lines.reduce((a, b) => (worth.value(b) > worth.value(a) ? b : a));
  const partial = lines.filter(({ period }) => !isWhole[period]);
  const named = ({ period }) => (every === "week" ? "the week from " : "") + periods[period];
  const table = new Table([when, worth, ...others], lines, { lead: "period" });
  return [
    note(
      `Its value by ${every}, in `,
      isolated(coverage),
      `. The highest is ${worth.text(best)}, in ${named(best)}. `,
      partial.length > 0 && `The sales span only part of ${partial.map(named).join(" and of ")}.`,
    ),
    stripOf(strips[place], periods),
    element("details", {}, element("summary", {}, `Each ${every}'s figures`), table.element),
  ];
}
