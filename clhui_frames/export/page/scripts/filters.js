// The table of all rows, under those filters that its data allows.

import { data, departmentOf, isCategory, lineage, sheets } from "./data.js";
import { element, isolated } from "./dom.js";
import { absentFrom } from "./groups.js";
import { folded, hasEach, spellingsOf } from "./matching.js";
import { Rows } from "./rows.js";

const distinct = (values) => [...new Set(values)];

// A filter has a `control`, and `chosen()` gives its test and its words unless it is off.
function textFilter() {
  const input = element("input", { type: "search", id: "text" });
  const textOf = (row) => {
    const names = row.members.flatMap(lineage).flatMap((node) => [node.title, node.id]);
    const columns = row.sheet.columns.filter((column) => !names.length || !column.ranks);
    return folded([row.group, ...names, ...columns.map((c) => c.texts[row.at])].join(" "));
  };
  const chosen = () => {
    if (!folded(input.value)) return false;
    const rows = sheets.flatMap((sheet) => sheet.rows);
    for (const row of rows) row.text ??= textOf(row);
    const spellings = spellingsOf(
      input.value,
      rows.map((row) => row.text),
    );
    const passes = (row) => hasEach(row.text, spellings);
    return { passes, words: `names like “${input.value.trim()}”` };
  };
  return { control: element("label", {}, "Name contains", input), chosen };
}

function choiceFilter(id, label, choices) {
  const select = element(
    "select",
    { id },
    choices.map(({ words, group }) => element("option", {}, group ?? words)),
  );
  const chosen = () => choices[select.selectedIndex].passes && choices[select.selectedIndex];
  return { control: element("label", {}, label, select), chosen };
}

function boxFilter(id, words, passes) {
  const box = element("input", { type: "checkbox", id });
  const control = element("label", { className: "check" }, box, words);
  return { control, chosen: () => box.checked && { passes, words } };
}

// A buyer may look after several departments, or want the rows that join them.
function departmentFilter(departments) {
  const boxes = departments.map(() => element("input", { type: "checkbox" }));
  const modes = ["any of these", "all of these"].map((words) => element("option", {}, words));
  const [mode, summary] = [element("select", {}, modes), element("summary")];
  const control = element(
    "details",
    { id: "departments" },
    summary,
    element("label", { className: "check" }, "Rows with", mode),
    departments.map(({ title }, at) =>
      element("label", { className: "check" }, boxes[at], isolated(title)),
    ),
  );
  const chosen = () => {
    const wanted = departments.filter((_, at) => boxes[at].checked);
    const needsAll = mode.selectedIndex > 0;
    const words = wanted.map(({ title }) => title).join(needsAll ? " and " : " or ");
    const passes = ({ members }) => {
      const has = (department) => members.some((node) => departmentOf(node) === department);
      return needsAll ? wanted.every(has) : wanted.some(has);
    };
    summary.textContent = `Departments: ${words || "any"}`;
    return wanted.length > 0 && { passes, words };
  };
  return { control, chosen };
}

function departmentFilters(members) {
  const departments = distinct(members.map(departmentOf)).filter(isCategory);
  if (!departments.length) return [];
  departments.sort((a, b) => a.title.localeCompare(b.title, undefined, { numeric: true }));
  const passes = ({ members }) =>
    members.length > 1 && distinct(members.map(departmentOf)).length === members.length;
  return [departmentFilter(departments), boxFilter("across", "Only across departments", passes)];
}

function firmFilter() {
  const verdicts = sheets[0].columns.find(({ name }) => name === "p_value")?.texts;
  const passes = (row) => verdicts[row.at] === "firm";
  return data.isComparison && boxFilter("firm", "Only firm changes", passes);
}

function levelFilter(members) {
  const levels = distinct(members.map((node) => node.level).filter(Boolean)).sort((a, b) => a - b);
  const choices = levels.map((level) => ({
    words: `Level ${level}, like ${members.find((node) => node.level === level).name}`,
    passes: (row) => row.members.some((node) => node.level === level),
  }));
  return levels.length > 1 && choiceFilter("level", "Level", [{ words: "Any" }, ...choices]);
}

// It also chooses between the answer for all the sales and those of the groups.
function groupFilter() {
  const sheet = sheets.at(-1);
  if (!sheet.groupHeading || !sheet.rows.length) return false;
  const choices = distinct(sheet.rows.map((row) => row.group)).map((group) => ({
    words: `${sheet.groupHeading}: ${group}`,
    group,
    sheet,
    passes: (row) => row.group === group,
  }));
  const hasWhole = sheets.length > 1 && sheets[0].rows.length > 0;
  const first = hasWhole
    ? [{ words: "All sales" }, { words: "Each on its own", sheet, passes: () => true }]
    : [{ words: "Any" }];
  return choiceFilter("group", sheet.groupHeading, [...first, ...choices]);
}

export function startFilters(form, holder) {
  const members = distinct(sheets.flatMap((sheet) => sheet.rows).flatMap((row) => row.members));
  const [department, across] = departmentFilters(members);
  const filters = [
    textFilter(),
    levelFilter(members),
    groupFilter(),
    firmFilter(),
    across,
    department,
  ];
  const present = filters.filter(Boolean);
  const options = { sorting: {}, mayOutline: true };
  const views = new Map(sheets.map((sheet) => [sheet, new Rows(sheet, [], options)]));
  const absent = element("div", { id: "absent" });

  const update = () => {
    const chosen = present.map((filter) => filter.chosen()).filter(Boolean);
    const sheet =
      chosen.find((choice) => choice.sheet)?.sheet ?? sheets.find(({ rows }) => rows.length);
    const view = views.get(sheet);
    if (view.element.parentNode !== holder) holder.replaceChildren(view.element, absent);
    view.show(
      sheet.rows.filter((row) => chosen.every(({ passes }) => passes(row))),
      chosen,
    );
    const isOfGroups = data.noun === "bundle" && sheet.groupHeading;
    absent.replaceChildren(...(isOfGroups ? absentFrom(chosen.find((c) => c.group)?.group) : []));
  };
  form.append(...present.map((filter) => filter.control));
  // On Back from another file, a browser would refill the controls and send no event.
  for (const control of form.querySelectorAll("input, select")) control.autocomplete = "off";
  form.oninput = update;
  update();
}
