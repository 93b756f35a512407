// A table that sorts, and shows its rows a few at a time.

import { data, grouped } from "./data.js";
import { button, element } from "./dom.js";
import { Grid } from "./grid.js";

const collator = new Intl.Collator(undefined, { numeric: true });

// Empty cells come last in either direction.
function sorted(rows, { value, text }, direction) {
  const compare = value ? (a, b) => a - b : collator.compare;
  const keyed = rows.map((row) => [(value ?? text)(row), row]);
  const isEmpty = ([key]) => key === "" || key === null;
  const filled = keyed.filter((pair) => !isEmpty(pair));
  filled.sort(([a], [b]) => (direction === "ascending" ? compare(a, b) : compare(b, a)));
  return [...filled, ...keyed.filter(isEmpty)].map(([, row]) => row);
}

export class Table {
  #columns;
  #grid;
  #lead;
  #bySize;
  #sorting;
  #given = [];
  #count = data.pageRows;
  #body = element("tbody");
  #more = button(element("span", {}, "Show more"), () => this.#showMore());

  // `lead` names the column that the rows are likeliest to come sorted by, or `bySize` says that
  // they do, whatever its sign. Tables that are given one `sorting` share the reader's choice.
  constructor(columns, rows, { openers, lead, bySize, sorting = {} } = {}) {
    this.#columns = columns;
    this.#lead = lead;
    this.#bySize = bySize;
    this.#sorting = sorting;
    this.#grid = new Grid(columns, openers);
    for (const [at, header] of this.#grid.headers.entries()) {
      header.replaceChildren(button(columns[at].heading, () => this.#sortBy(columns[at], header)));
    }
    this.#grid.table.append(this.#body);
    this.#more.className = "more";
    this.element = element("div", {}, this.#grid.element, this.#more);
    this.show(rows);
  }

  show(rows) {
    const chosen = this.#columns.find(({ name }) => name === this.#sorting.name);
    const [column, direction] = chosen ? [chosen, this.#sorting.direction] : this.#orderOf(rows);
    for (const [at, header] of this.#grid.headers.entries()) {
      header.ariaSort = this.#columns[at] === column ? direction : null;
    }
    this.#given = rows;
    this.#count = data.pageRows;
    this.rows = chosen ? sorted(rows, chosen, direction) : rows;
    this.#body.replaceChildren();
    this.#draw(0);
  }

  // The column and direction by which rows are sorted as they come, if any.
  #orderOf(rows) {
    const lead = this.#columns.filter(({ name }) => name === this.#lead);
    if (this.#bySize) return [lead[0], "other"];
    const orders = [...lead, ...this.#columns].flatMap((column) => [
      [column, "descending"],
      [column, "ascending"],
    ]);
    const holds = ([column, direction]) =>
      new Set(rows.map(column.value ?? column.text)).size > 1 &&
      sorted(rows, column, direction).every((row, at) => row === rows[at]);
    return orders.find(holds) ?? [];
  }

  #sortBy(column, header) {
    const turned = { ascending: "descending", descending: "ascending" }[header.ariaSort];
    const direction = turned ?? (column.value ? "descending" : "ascending");
    Object.assign(this.#sorting, { name: column.name, direction });
    this.show(this.#given);
  }

  // Each click shows four times as many, so that the last of 5,000 is four clicks away.
  #showMore() {
    const [start, last] = [this.#count, this.#body.lastElementChild];
    this.#count *= 4;
    this.#draw(start);
    last.nextElementSibling.tabIndex = -1;
    last.nextElementSibling.focus();
  }

  #draw(start) {
    this.#body.append(...this.rows.slice(start, this.#count).map((row) => this.#grid.line(row)));
    this.#grid.fit();
    this.#more.hidden = this.rows.length <= this.#count;
    this.#more.dataset.shown = `${grouped(this.#count)} of ${grouped(this.rows.length)} shown`;
  }
}
