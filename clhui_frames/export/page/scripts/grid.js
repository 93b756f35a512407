// The markup of a table, whose rows become cards where its columns have no room.
//
// A column has a `name` and a `heading`, gives each row's `text`, and may draw it with `content`.
// One of figures also gives each row's exact `value`, or its rank.

import { element, gauge, toggle } from "./dom.js";

const NARROW = 640;

export const figureColumns = (columns) =>
  columns.map(({ texts, ranks, ...column }) => ({
    ...column,
    text: ({ at }) => texts[at],
    value: ranks && (({ at }) => ranks[at]),
  }));

const alignmentOf = (column) => (column.value ? "number" : "");

export class Grid {
  #columns;
  #openers;

  // An opener is a button that shows `of(row)` under a row.
  constructor(columns, openers = []) {
    this.#columns = columns;
    this.#openers = openers;
    this.headers = columns.map((column) =>
      element(
        "th",
        { className: alignmentOf(column), scope: "col", title: column.meaning ?? "" },
        column.heading,
      ),
    );
    this.table = element("table", {}, element("thead", {}, element("tr", {}, this.headers)));
    this.element = element("div", { className: "grid" }, gauge(this.fit), this.table);
  }

  fit = () => {
    const room = this.element.clientWidth;
    if (!room) return;
    this.table.classList.remove("cards");
    this.table.classList.toggle("cards", room < NARROW || this.table.offsetWidth > room);
  };

  line(row, ...buttons) {
    const cells = this.#columns.map((column) => {
      if (column.content) return element("td", { className: "wide" }, column.content(row));
      const cell = element("td", { className: alignmentOf(column) }, column.text(row));
      cell.dataset.heading = column.heading;
      return cell;
    });
    const openers = [...buttons, ...this.#openers.map((opener) => this.#opener(row, opener))];
    if (openers.length) {
      const names = cells.findLast((cell) => cell.matches(".wide"));
      names.append(element("div", { className: "openers" }, openers));
    }
    return element("tr", {}, cells);
  }

  #opener(row, { label, of }) {
    const colSpan = this.#columns.length;
    let panel;
    const opener = toggle(label, (isOpen) => {
      if (!isOpen) return panel.remove();
      panel = element("tr", { className: "details" }, element("td", { colSpan }, of(row)));
      opener.closest("tr").after(panel);
    });
    return opener;
  }
}
