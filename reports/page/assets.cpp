#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {

// Each state has a mark as well as a colour.
const std::string_view style = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff; max-width: 1080px;
  margin: 0 auto; padding: 1em 1.5em 4em }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d8dde5 }
nav a { margin-right: 1.2em; color: #1f5fae }
pre, code, dd, .values { font: 13px/1.4 ui-monospace, monospace }
pre { background: #f4f6f9; padding: .7em; overflow: auto; max-height: 28em }
summary { cursor: pointer }
.lead { font-size: 1.2em; font-weight: 600; color: #8a5a00 }
.status0 { color: #1c6b3c } .status1 { color: #b3261e }
.tiles { display: flex; flex-wrap: wrap; gap: .5em; margin-bottom: 1em }
.tiles div { border: 1px solid #d8dde5; border-radius: 6px; padding: .3em .7em; font-size: 12px }
.tiles b { display: block; font-size: 19px }
.remark li { overflow-wrap: anywhere }
#filters { display: flex; flex-wrap: wrap; gap: .4em; align-items: center; margin-bottom: .6em }
#filters select { max-width: 11em }
#list { max-height: 85vh; overflow: auto; border-top: 1px solid #e7eaf0 }
.finding { border-bottom: 1px solid #e7eaf0; padding: .3em 0 }
.finding small { color: #5b6575; margin-left: .8em }
.tag { display: inline-block; width: 5.5em; margin-right: .6em; border-radius: 4px; text-align: center;
  font-size: 12px; color: #fff; background: #b3261e }
.tag.crash { background: #5e1a75 } .tag.imprecise { background: #b35a00 } .tag.fragile { background: #6b7280 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1em 1em; align-items: baseline }
dt { color: #5b6575 } dd { margin: 0; overflow-wrap: anywhere }
.values { border-collapse: collapse; margin: .6em 0 }
.values td, .values th { border: 1px solid #d8dde5; padding: .15em .6em; text-align: right }
.outside { background: #fde3e1; color: #8c1d18; font-weight: 700 }
thead { position: sticky; top: 0; background: #fff }
.map { border-spacing: 1px; font-size: 12px; line-height: 14px }
.map th { font-weight: 400; text-align: right; padding: 0 .5em 0 0 }
.map td { width: 16px; min-width: 16px; height: 14px; padding: 0; text-align: center; font-size: 11px }
.map td.gap { width: 4px; min-width: 4px }
.map th.mode { text-align: center; font-weight: 600 }
.map .dtypes th { padding: 0; vertical-align: bottom; text-align: center }
.dtypes span { writing-mode: vertical-rl; transform: rotate(180deg) }
.legend th, .laws .map th { text-align: left; padding: 0 1.2em 0 .3em }
.laws { columns: 17em }
td.ok { background: #8fd0a6 }
td.failed { background: #b3261e; color: #fff } td.failed::after { content: "\d7" }
td.fragile { background: #f3b27a } td.fragile::after { content: "!" }
td.undecided { background: #f6e27a } td.undecided::after { content: "?" }
td.unsupported { background: #c5cbd6 } td.unsupported::after { content: "\2013" }
td.untried { box-shadow: inset 0 0 0 1px #e7eaf0 }
.accuracy { font-size: 12px; border-spacing: 0 1px }
.accuracy th { font-weight: 400; text-align: left; padding-right: 1em }
.accuracy td { width: 150px }
.bar { display: inline-flex; width: 80px; height: 10px; margin-right: .4em }
.key { font-size: 12px } .key i { display: inline-block; width: 12px; height: 10px; margin: 0 .3em 0 1em }
.ulps0 { background: #d5e6f5 } .ulps1 { background: #9cc3e6 } .ulps2 { background: #5d9bd1 }
.ulps3 { background: #2a6bb0 } .ulps4 { background: #f0b24a } .ulps5 { background: #dd7230 }
.ulps6 { background: #8c1d18 }
svg { font-size: 12px } svg path { fill: none } .axes { stroke: #9aa3b2 }
.line { stroke: #2a6bb0; stroke-width: 1.5 } circle { fill: #2a6bb0 }
)css";

const std::string_view script = R"js(
const filters = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];
function filter() {
  const words = filters.querySelector("input").value.toLowerCase().split(/\s+/);
  const choices = [...filters.querySelectorAll("select")].filter(each => each.value);
  for (const finding of findings) {
    const text = [...finding.children].slice(0, 3).map(part => part.textContent).join(" ").toLowerCase();
    finding.hidden = !words.every(word => text.includes(word)) ||
      !choices.every(each => finding.dataset[each.name] === each.value);
  }
  const shown = findings.filter(finding => !finding.hidden).length;
  filters.querySelector("output").textContent = `${shown} of ${findings.length}`;
}
if (filters) {
  filters.addEventListener("input", filter);
  filters.addEventListener("change", filter);
  filter();
}
)js";

}  // namespace assay::reports::page
