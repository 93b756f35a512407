// Mined rows as an outline, in which each opens to those that refine it.

import { data, grouped } from "./data.js";
import { button, element, note, toggle } from "./dom.js";
import { figureColumns, Grid } from "./grid.js";

export class Outline {
  #sheet;
  #columns;
  #openers;
  #under;
  element = element("div", { className: "outline" });

  constructor(sheet, columns, openers) {
    const worth = columns.find(({ name }) => name === "utility");
    const after = columns.indexOf(worth) + 1;
    this.#sheet = sheet;
    this.#columns = columns.toSpliced(after, 0, ...figureColumns(sheet.outline.columns));
    this.#openers = openers;
    this.#under = sheet.rows.map(() => []);
    for (const row of sheet.rows.toSorted((a, b) => worth.value(b) - worth.value(a))) {
      this.#under[sheet.outline.above[row.at]]?.push(row);
    }
  }

  // The rows must come with all that are above them, as those of one group do.
  show(rows) {
    const top = rows.filter((row) => this.#sheet.outline.above[row.at] === null);
    const parts = {
      Combinations: top.filter((row) => row.members.length > 1),
      "Single categories and products": top.filter((row) => row.members.length < 2),
    };
    this.element.replaceChildren(
      note(
        "A row opens to the more specific rows within it. Those share baskets, so their shares of it can come to more than 100%. Each row is here once, under the smallest that it is within: to find one, use a filter.",
      ),
    );
    for (const [heading, own] of Object.entries(parts).filter(([, own]) => own.length)) {
      const grid = new Grid(this.#columns, this.#openers);
      grid.table.append(...this.#branches(grid, own, 0));
      this.element.append(element("h3", {}, heading), grid.element);
    }
    if (top.length === 1) this.element.querySelector(".refiner")?.click();
  }

  // Each row has a `tbody` of its own, which also holds what its other buttons open.
  #branches(grid, rows, depth, count = data.pageRows) {
    const bodies = rows.slice(0, count).map((row) => this.#branch(grid, row, depth));
    const rest = rows.slice(count);
    if (!rest.length) return bodies;
    const more = button(`Show more (${grouped(rest.length)} left)`, () => {
      const next = this.#branches(grid, rest, depth, 4 * count);
      more.closest("tbody").replaceWith(...next);
      next[0].tabIndex = -1;
      next[0].focus();
      grid.fit();
    });
    const cell = element("td", { className: "wide", colSpan: this.#columns.length }, more);
    return [...bodies, bodyAt(depth, element("tr", {}, cell))];
  }

  #branch(grid, row, depth) {
    const under = this.#under[row.at];
    if (!under.length) return bodyAt(depth, grid.line(row));
    const refiner = toggle(`${grouped(under.length)} within`, (isOpen) => {
      while (Number(body.nextSibling?.dataset.depth) > depth) body.nextSibling.remove();
      if (isOpen) body.after(...this.#branches(grid, under, depth + 1));
      grid.fit();
    });
    refiner.className = "refiner";
    const body = bodyAt(depth, grid.line(row, refiner));
    return body;
  }
}

function bodyAt(depth, line) {
  const body = element("tbody", {}, line);
  body.dataset.depth = depth;
  body.style.setProperty("--depth", depth);
  return body;
}
