#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {

// Each state has a mark as well as a colour.
const std::string_view style = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff; max-width: 1080px;
  margin: 0 auto; padding: 1em 1.5em 4em }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d8dde5 }
nav { display: flex; flex-wrap: wrap; gap: 0 1.2em }
pre, code, dd, .values { font: 13px/1.4 ui-monospace, monospace }
pre { background: #f4f6f9; padding: .7em; overflow: auto; max-height: 28em }
summary { cursor: pointer }
.lead { font-size: 1.2em; font-weight: 600; color: #8a5a00 }
.status0 { color: #1c6b3c } .status1 { color: #b3261e }
.tiles { display: flex; flex-wrap: wrap; gap: .5em; margin-bottom: .5em }
.tiles div { border: 1px solid #d8dde5; border-radius: 6px; padding: .3em .7em; font-size: 12px }
.tiles b { display: block; font-size: 19px }
.remark li { overflow-wrap: anywhere }
#filters { display: flex; flex-wrap: wrap; gap: .4em; align-items: center; margin-bottom: .6em }
#filters select { max-width: 11em }
#list { max-height: 85vh; overflow: auto; border-top: 1px solid #e7eaf0 }
.cause { border-bottom: 1px solid #e7eaf0; padding: .3em 0 }
.row small { display: block; color: #5b6575; margin-left: 1.2em }
.more { margin-left: 1.2em } .more > summary, .note, .terms { color: #5b6575; font-size: 13px }
.terms { margin-bottom: .6em } .terms dd { font: inherit }
summary, h1, li, .lead { overflow-wrap: anywhere }
.related { margin-left: 1.2em }
.standing { border: 1px solid #7b8594; border-radius: 4px; padding: 0 .4em; font-size: 12px; white-space: nowrap }
:focus-visible { outline: 2px solid #1f5fae; outline-offset: -2px } .map a:focus-visible { outline: 3px solid #1d2430; outline-offset: 0; z-index: 1 }
.gist { display: inline-block; margin-left: .6em; color: #8c1d18 }
.copyable { position: relative } .copyable button { position: absolute; top: .4em; right: .4em }
.copyable pre { padding-right: 5em; white-space: pre-wrap; overflow-wrap: anywhere }
.wide { overflow-x: auto } a { color: #1f5fae }
@media (max-width: 600px) { body { padding: .5em .7em } body dl { display: block } dt { margin-top: .3em } }
.tag { display: inline-block; width: 6em; margin-right: .6em; border-radius: 4px; text-align: center;
  font-size: 12px; color: #fff; background: #b3261e }
.tag.exception { background: #38548a } .tag.crash { background: #5e1a75 } .tag.imprecise { background: #b35a00 } .tag.fragile { background: #6b7280 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1em 1em; align-items: baseline }
dt { color: #5b6575 } dd { margin: 0; overflow-wrap: anywhere }
.values { border-collapse: collapse; margin: .6em 0 }
.values td, .values th { border: 1px solid #d8dde5; padding: .15em .6em; text-align: right }
.outside { background: #fde3e1; color: #8c1d18; font-weight: 700 }
.box { max-height: 85vh; overflow: auto; scroll-padding: 6em 0 0 min(17em, 40vw) }
.box thead { position: sticky; top: 0; z-index: 3; background: #fff }
.box thead th { box-shadow: 0 0 0 1px #fff }
.box tr > th:first-child { position: sticky; left: 0; z-index: 2; background: #fff; max-width: min(19em, 34vw);
  overflow: hidden; text-overflow: ellipsis }
.map { border-spacing: 1px; font-size: 12px; line-height: 14px }
.map th { font-weight: 400; text-align: right; padding: 0 .5em 0 0 }
.map td { width: 16px; min-width: 16px; height: 14px; padding: 0; text-align: center; font-size: 11px }
.map td.gap { width: 4px; min-width: 4px }
.map th.mode { text-align: left } .mode b { position: sticky; left: min(17.5em, 37vw) }
.map .dtypes th { padding: 0; vertical-align: bottom; text-align: center }
.dtypes span { writing-mode: vertical-rl; transform: rotate(180deg) }
.legend th, .laws .map th { text-align: left; padding: 0 1.2em 0 .3em }
.laws { columns: 17em }
td.ok { background: #8fd0a6 }
td.failed { background: #b3261e; color: #fff } td.failed::after { content: "\d7" }
td.fragile { background: #f3b27a } td.fragile::after { content: "!" }
td.undecided { background: #f6e27a } td.undecided::after { content: "?" }
td.unsupported { background: #c5cbd6 } td.unsupported::after { content: "\2013" }
td.declined { background: #e4e7ec } td.declined::after { content: "/" }
td.untried { box-shadow: inset 0 0 0 1px #7b8594 }
td.elsewhere { background: #f4c7c3 } td.elsewhere::after { content: "\b7" }
td.inapplicable { background: #f8f9fb }
.map td { position: relative } .map td a { position: absolute; inset: 0 }
#gaps { margin: .5em 0 }
.legend { display: flex; flex-wrap: wrap; gap: .2em } .legend table { flex: none; max-width: 100% }
.accuracy { font-size: 12px; border-spacing: 0 1px }
.accuracy th { font-weight: 400; text-align: left; padding-right: 1em }
.accuracy td { width: 150px; padding-right: .8em } .accuracy td, .key span { white-space: nowrap }
.bar { display: inline-flex; width: 80px; height: 10px; margin-right: .4em }
.key { font-size: 12px } .key i { display: inline-block; width: 12px; height: 10px; margin: 0 .3em 0 1em }
.ulps0 { background: #d5e6f5 } .ulps1 { background: #9cc3e6 } .ulps2 { background: #5d9bd1 }
.ulps3 { background: #2a6bb0 } .ulps4 { background: #f0b24a } .ulps5 { background: #dd7230 }
.ulps6 { background: #8c1d18 }
svg { font-size: 12px } svg path { fill: none } .axes { stroke: #9aa3b2 }
.allowed { fill: #cfe8d7 } svg .wrong { stroke: #b3261e; stroke-width: 2.5 } .values tr > :first-child { text-align: left }
.line { stroke: #2a6bb0; stroke-width: 1.5 } circle { fill: #2a6bb0 }
)css";

const std::string_view script = R"js(
const filters = document.getElementById("filters");
const controls = filters ? [...filters.querySelectorAll("input, select")] : [];
const all = query => [...document.querySelectorAll(query)];
const rows = all(".row"), causes = all(".cause"), folds = all("details"), boxes = all("#list, .box");
const stops = all("a, summary, input, select, button");
const address = () => new URLSearchParams(location.hash.slice(1));
const is = (row, state) => row.dataset.id === state.get("finding") && row.dataset.side === (state.get("side") || "0");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function arrange(order) {
  const keyOf = cause => cause.querySelector(".finding").dataset[order];
  const sorted = !order ? causes : [...causes].sort((a, b) => order === "id" ? keyOf(a).localeCompare(keyOf(b)) : keyOf(b) - keyOf(a));
  const list = document.getElementById("list");
  if (sorted.some((cause, place) => list.children[place] !== cause)) list.append(...sorted);
}

// A finding is shown if it passes the filters, or one of its related cases does.
function sift(state) {
  const words = (state.get("q") || "").toLowerCase().split(/\s+/).filter(word => word);
  const keys = [...controls.map(each => each.name), "cell"].filter(key => state.get(key) && key !== "q" && key !== "sort");
  const says = row => {
    const text = [...row.children].slice(0, 3).map(part => part.textContent).join(" ").toLowerCase();
    return words.every(word => text.includes(word));
  };
  let owner;
  for (const row of rows) {
    if (row.matches(".finding")) owner = row;
    row.hidden = !keys.every(key => row.dataset[key].split("|").includes(state.get(key))) || (words.length > 0 && !says(row));
    if (!row.hidden) owner.hidden = false;
  }
  return keys.length + words.length > 0;
}

function count() {
  const shown = all(".finding[data-counted]:not([hidden])").length;
  const others = all(".finding:not([data-counted], [hidden])").length;
  filters.querySelector("output").textContent = `${shown} of ${counted(all(".finding[data-counted]").length, "finding")}` +
    (others ? `, beside ${others} accepted, fixed or in the oracle` : "");
}

// The address holds all that was chosen. This returns whether that hides anything.
function show() {
  const state = address();
  for (const control of controls) control.value = state.get(control.name) || "";
  Object.assign(document.getElementById("cell"), {hidden: !state.get("cell"), textContent: `\u00d7 only ${state.get("cell")}`});
  const isFiltered = sift(state);
  for (const cause of causes) {
    cause.hidden = !cause.querySelector(".row:not([hidden])");
    const more = cause.querySelector(".more");
    if (more) more.hidden = !more.querySelector(".row:not([hidden])");
    if (more && isFiltered) more.open = true;
  }
  arrange(state.get("sort"));
  count();
  return isFiltered;
}

function visit(seen, focused) {
  seen.scrollIntoView();
  focused.focus({preventScroll: true});
}

// Takes the eye and the keyboard to what the address names.
function follow() {
  const isFiltered = show(), state = address();
  const chosen = rows.find(row => is(row, state));
  for (const row of rows) row.open = row === chosen;
  if (chosen) {
    if (chosen.parentElement.matches(".more")) chosen.parentElement.open = true;
    visit(chosen, chosen.firstElementChild);
  } else if (isFiltered) {
    document.getElementById("list").scrollTop = 0;
    visit(filters, document.querySelector(".row:not([hidden]) > summary") || controls[0]);
  }
}

// Each entry of the history keeps the place at which it was left, for Back.
function leave(from, hash) {
  history.replaceState({y: scrollY, boxes: boxes.map(box => [box.scrollLeft, box.scrollTop]),
    open: folds.map(fold => fold.open), stop: stops.indexOf(from)}, "");
  history.pushState(null, "", hash);
}

function arrive() {
  const place = history.state;
  if (!place) return filters && follow();
  if (filters) show();
  folds.forEach((fold, i) => fold.open = place.open[i]);
  boxes.forEach((box, i) => box.scrollTo(...place.boxes[i] || [0, 0]));
  scrollTo(0, place.y);
  stops[place.stop]?.focus({preventScroll: true});
}

function go(from, changes, replaces) {
  const state = address();
  for (const [key, value] of Object.entries(changes)) value ? state.set(key, value) : state.delete(key);
  replaces ? history.replaceState(null, "", `#${state}`) : leave(from, `#${state}`);
}

function take(link) {
  const section = document.getElementById(link.hash.slice(1));
  leave(link, section ? location.href : link.hash);
  if (!section) return follow();
  section.tabIndex = -1;
  visit(section, section);
}

async function copy(button) {
  const text = button.previousElementSibling;
  getSelection().selectAllChildren(text);
  // A page that is not served securely has no clipboard object.
  await (navigator.clipboard?.writeText(text.textContent) ?? Promise.reject()).catch(() => document.execCommand("copy"));
  button.textContent = "Copied";
  setTimeout(() => button.textContent = "Copy", 1500);
}

document.addEventListener("click", event => {
  const head = event.target.closest(".row > summary"), row = head?.parentElement;
  if (row && !row.open) go(head, {finding: row.dataset.id, side: Number(row.dataset.side)});
  else if (row && is(row, address())) go(head, {finding: "", side: ""}, true);
  if (event.target.matches(".copyable button")) copy(event.target);
  if (event.target.matches("#cell")) {
    go(event.target, {cell: ""});
    show();
    controls[0].focus();
  }
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  take(link);
});
for (const control of controls) {
  control.addEventListener(control.name === "q" ? "input" : "change", () => {
    go(control, {[control.name]: control.value, finding: "", side: ""}, control.name === "q" && address().has("q"));
    show();
  });
}
addEventListener("popstate", arrive);
arrive();
)js";

}  // namespace assay::reports::page
