// Some rows of a result, as a table or an outline, and a way to save them.

import { counted, data, grouped, sheets } from "./data.js";
import { button, element, members, note } from "./dom.js";
import { figureColumns } from "./grid.js";
import { groupColumn, groupOpener } from "./groups.js";
import { Outline } from "./outline.js";
import { Table } from "./table.js";
import { trendOf } from "./trend.js";

const openers = [data.trends && { label: "Trend", of: trendOf }, groupOpener].filter(Boolean);

export class Rows {
  #sheet;
  #table;
  #outline;
  #isNarrowed = false;
  #isFlat = false;
  #view = element("div");
  #status = element("span", { role: "status" });
  #advice = element(
    "p",
    { className: "note", role: "alert", hidden: true },
    "If nothing was saved, this viewer forbids it. Open the file in a browser's own tab, and save there.",
  );
  #none = note("No row on this page passes all of these filters.");
  #flip = button("", () => this.#arrange(!this.#isFlat));
  #save = button("Save as CSV", () => this.#download());

  constructor(sheet, rows, { sorting, mayOutline } = {}) {
    const sides = sheet.sideHeadings.map((heading, at) => ({
      name: `side ${at}`,
      heading,
      text: (row) => row.sides[at].map((node) => node.title).join(" + "),
      content: (row) => members(row.sides[at]),
    }));
    const groups = sheet.groupHeading ? [groupColumn] : [];
    const columns = [...groups, ...sides, ...figureColumns(sheet.columns)];
    const order = { lead: data.lead, bySize: data.isComparison, sorting };
    this.#sheet = sheet;
    this.#table = new Table(columns, [], { openers, ...order });
    this.#outline = mayOutline && sheet.outline && new Outline(sheet, columns, openers);
    const bar = element("div", { className: "status" }, this.#status, this.#flip, this.#save);
    this.element = element("div", {}, bar, this.#advice, this.#view, this.#none);
    this.show(rows);
  }

  // `choices` are the filters, whose words a printed page needs as it has no controls.
  show(rows, choices = []) {
    const inGroups = this.#sheet.groupHeading && sheets.length > 1 ? " in groups" : "";
    const all = counted(this.#sheet.rows.length, data.noun) + inGroups;
    const count = rows.length < this.#sheet.rows.length ? `${grouped(rows.length)} of ${all}` : all;
    this.#status.textContent = [count, ...choices.map(({ words }) => words)].join(" · ");
    this.#save.disabled = !rows.length;
    this.#none.hidden = rows.length > 0;
    this.#table.show(rows);
    // Only the choice of a group keeps every row's place in the outline.
    this.#isNarrowed = choices.some((choice) => !choice.sheet);
    if (this.#outline && !this.#isNarrowed) this.#outline.show(rows);
    this.#arrange(this.#isFlat);
  }

  #arrange(isFlat) {
    const hasChoice = this.#outline && !this.#isNarrowed;
    this.#isFlat = isFlat;
    this.#flip.hidden = !hasChoice;
    this.#flip.textContent = isFlat ? "Outline" : "Flat table";
    const { element: shown } = hasChoice && !isFlat ? this.#outline : this.#table;
    if (!shown.parentNode) this.#view.replaceChildren(shown);
  }

  // The lines are the library's own, so the file is in its format. The mark is for Excel.
  #download() {
    const lines = ["\ufeff", this.#sheet.csvHeader, ...this.#table.rows.map((row) => row.csv)];
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
    element("a", { href, download: `${data.noun}s.csv` }).click();
    // A frame's sandbox may forbid downloads, and gives no sign of it.
    this.#advice.hidden = window.top === window;
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
