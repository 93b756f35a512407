// A table that sorts, and shows its rows a few at a time.
//
// A column has a `heading`, gives each row's `text`, and may draw it with `content`.

import { data, grouped, numberIn } from "./data.js";
import { button, element } from "./dom.js";

const collator = new Intl.Collator(undefined, { numeric: true });

export const figureColumns = (columns) =>
  columns.map((column, at) => ({ ...column, text: (row) => row.cells[at] }));

export class Table {
  #columns;
  #details;
  #given = [];
  #count = data.pageRows;
  #sortedBy;
  #isRising = false;
  #body = element("tbody");
  #more = button(element("span", {}, "Show more"), () => this.#showMore());

  // With `details`, each row has a button that shows `details.of(row)` under it.
  constructor(columns, rows, details) {
    this.#columns = columns;
    this.#details = details;
    this.#more.className = "more";
    const last = details && element("th", {}, element("span", { className: "unseen" }, "Details"));
    const headers = columns.map((column) => this.#header(column));
    const head = element("thead", {}, element("tr", {}, headers, last));
    const table = element("table", {}, head, this.#body);
    this.element = element("div", {}, element("div", { className: "scroll" }, table), this.#more);
    this.show(rows);
  }

  show(rows) {
    this.#given = rows;
    this.#count = data.pageRows;
    this.rows = this.#sortedBy ? this.#sorted() : rows;
    this.#body.replaceChildren();
    this.#draw(0);
  }

  #header(column) {
    const header = element("th", { className: column.isNumber ? "number" : "", scope: "col" });
    const sort = button(column.heading, () => {
      this.#isRising = this.#sortedBy === column ? !this.#isRising : !column.isNumber;
      this.#sortedBy = column;
      for (const other of header.parentNode.children) other.ariaSort = null;
      header.ariaSort = this.#isRising ? "ascending" : "descending";
      this.show(this.#given);
    });
    sort.title = column.meaning ?? "";
    header.append(sort);
    return header;
  }

  // Empty cells come last in either direction.
  #sorted() {
    const { text, isNumber } = this.#sortedBy;
    const compare = isNumber ? (a, b) => a - b : collator.compare;
    const keyed = this.#given.map((row) => [isNumber ? numberIn(text(row)) : text(row), row]);
    const isEmpty = ([key]) => key === "" || Number.isNaN(key);
    const filled = keyed.filter((pair) => !isEmpty(pair));
    filled.sort(([a], [b]) => (this.#isRising ? compare(a, b) : compare(b, a)));
    return [...filled, ...keyed.filter(isEmpty)].map(([, row]) => row);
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
    this.#body.append(...this.rows.slice(start, this.#count).map((row) => this.#line(row)));
    this.#more.hidden = this.rows.length <= this.#count;
    this.#more.dataset.shown = `${grouped(this.#count)} of ${grouped(this.rows.length)} shown`;
  }

  #line(row) {
    const cells = this.#columns.map(({ heading, isNumber, text, content }) => {
      if (content) return element("td", { className: "wide" }, content(row));
      const cell = element("td", { className: isNumber ? "number" : "" }, text(row));
      cell.dataset.heading = heading;
      return cell;
    });
    return element("tr", {}, cells, this.#details && this.#opener(row));
  }

  #opener(row) {
    const colSpan = this.#columns.length + 1;
    const opener = button(this.#details.label, () => {
      const [line, wasOpen] = [opener.closest("tr"), opener.ariaExpanded === "true"];
      opener.ariaExpanded = String(!wasOpen);
      if (wasOpen) return line.nextElementSibling.remove();
      const cell = element("td", { className: "wide", colSpan }, this.#details.of(row));
      line.after(element("tr", { className: "details" }, cell));
    });
    opener.ariaExpanded = "false";
    return element("td", { className: "opener" }, opener);
  }
}
