// Starts the parts, and shows the view that the address names, so that Back returns.

import { coverage, data, nodes, wholeShop } from "./data.js";
import { isolated, note } from "./dom.js";
import { startFilters } from "./filters.js";
import { mapOf } from "./map.js";
import { profileOf } from "./profile.js";
import { allMatches, startSearch } from "./search.js";

const byId = (id) => document.getElementById(id);

// For each address that was left, where the reader stood.
const standings = new Map();
const { title } = document;
let current = location.hash;

function go(address) {
  noteStanding();
  standings.delete(address);
  if (address === location.hash) show();
  else location.hash = address;
}

// What an address shows in the place of the overview, if anything.
function viewAt(address) {
  const node = nodes[/^#node-(\d+)$/.exec(address)?.[1]];
  const query = new URLSearchParams(/^#find-(.*)$/.exec(address)?.[1]).get("name");
  return node ? profileOf(node) : query ? allMatches(query) : [];
}

function show() {
  current = location.hash;
  const standing = standings.get(current);
  const profile = byId("profile");
  profile.replaceChildren(...(standing?.profile ?? viewAt(current)));
  const heading = profile.querySelector("h1");
  profile.hidden = !heading;
  byId("overview").hidden = Boolean(heading);
  document.title = heading ? `${heading.textContent} · ${title}` : title;

  // The window scrolls, and not the element into view, which would move a notebook too.
  const start = heading ?? byId(current.slice(1)) ?? byId("answer");
  const isAtTop = heading || start.id === "answer";
  const header = document.querySelector("header");
  scrollTo(0, standing?.scroll ?? (isAtTop ? 0 : start.offsetTop - header.offsetHeight));
  (standing?.focus ?? start).focus({ preventScroll: true });
}

// Noted before the address changes, since a browser then scrolls and moves the focus by itself.
function noteStanding() {
  if (current !== location.hash) return;
  const profile = [...byId("profile").children];
  standings.set(current, { profile, scroll: scrollY, focus: document.activeElement });
}

addEventListener("hashchange", show);
addEventListener("scroll", noteStanding, { passive: true });

// In a notebook's frame, a plain link would resolve against the notebook's address.
addEventListener("click", (event) => {
  const address = event.target.closest('a[href^="#"]')?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The second click of a double one would land on what the first has opened.
  if (event.detail < 2) go(address);
});

history.scrollRestoration = "manual";
document.body.classList.add("has-script");
startSearch(byId("search"), go);
if (byId("filters")) startFilters(byId("filters"), byId("table"));
if (data.isTree) byId("map").append(note("In ", isolated(coverage), "."), mapOf(wholeShop));
if (location.hash) show();
