// @ts-check
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/**
 * @typedef {"action" | "rule" | "namespace" | "team"} Facet
 * @typedef {Record<Facet | "object" | "field" | "message" | "fix", string>} Finding
 * @typedef {{objects: number, denied: number, warned: number, patched: number, notJudged?: number}} Summary
 * @typedef {"gaps" | "blockers" | "roles" | "exceptions"} Section
 * @typedef {{summary: Summary, findings: Finding[]} & Record<Section, string[][]>} Data
 */

/** @type {Facet[]} */
const FACETS = ["action", "rule", "namespace", "team"];
const ACTIONS = ["deny", "warn", "audit", "patch"];
const PAGE = 200;
const BARS = 10;

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} name */
const filter = (name) => /** @type {HTMLInputElement} */ (find(`[name=${name}]`));

/** @param {Finding} finding @param {Facet} facet */
const valueOf = (finding, facet) => finding[facet] || "(none)";

/** @param {string} tag @param {(Node | string)[]} children @param {string} [className] */
function element(tag, children, className = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @param {(Node | string)[][]} cells */
const row = (cells) => element("tr", cells.map((cell) => element("td", cell)));

/** @type {Data} */
const data = JSON.parse(find("#data").textContent ?? "");
data.findings.sort((left, right) => ACTIONS.indexOf(left.action) - ACTIONS.indexOf(right.action));

/** @param {Facet} facet @param {Finding[]} findings */
function drawChart(facet, findings) {
  const groups = [...Map.groupBy(findings, (finding) => valueOf(finding, facet))];
  groups.sort((left, right) => right[1].length - left[1].length);
  const bars = groups.slice(0, BARS).map(([name, members]) => {
    const parts = ACTIONS.map((action) => {
      const part = element("span", [], action);
      const count = members.filter((finding) => finding.action === action).length;
      part.style.width = `${(100 * count) / groups[0][1].length}%`;
      part.title = `${count} ${action}`;
      return part;
    });
    const bar = element("button", [element("span", [name]), element("span", parts, "track"), element("span", [`${members.length}`])], "bar");
    bar.onclick = () => {
      filter(facet).value = filter(facet).value === name ? "" : name;
      draw();
    };
    return bar;
  });
  const rest = groups.length > BARS ? [element("p", [`and ${groups.length - BARS} more`])] : [];
  find(`#by-${facet}`).replaceChildren(...bars, ...rest);
}

function draw(limit = PAGE) {
  const search = filter("search").value.toLowerCase();
  const chosen = FACETS.map((facet) => ({ facet, value: filter(facet).value })).filter(({ value }) => value);
  const shown = data.findings.filter((finding) =>
    chosen.every(({ facet, value }) => valueOf(finding, facet) === value) &&
    (!search || Object.values(finding).join(" ").toLowerCase().includes(search))
  );
  FACETS.slice(1).forEach((facet) => drawChart(facet, shown));
  const rows = shown.slice(0, limit).map(({ action, rule, namespace, object, message, field, fix }) =>
    row([[element("span", [action], action)], [rule], [namespace], [object], [message, element("code", [field])], [fix]])
  );
  find("#findings tbody").replaceChildren(...rows);
  find("#count").textContent = `Findings: ${shown.length} of ${data.findings.length}`;
  find("#more").hidden = shown.length <= limit;
  find("#more").onclick = () => draw(limit + PAGE);
}

const { objects, denied, warned, notJudged = 0 } = data.summary;
find("#summary").textContent = `Objects judged: ${objects - notJudged}. Would be denied: ${denied}. Warned of: ${warned}.`;
for (const section of /** @type {const} */ (["gaps", "blockers", "roles", "exceptions"])) {
  find(`#${section}`).hidden = data[section].length === 0;
  data[section].forEach((cells) => find(`#${section} tbody`).append(row(cells.map((cell) => [cell]))));
}
for (const facet of FACETS) {
  const values = [...new Set(data.findings.map((finding) => valueOf(finding, facet)))].sort();
  filter(facet).append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
}
find("#filters").oninput = () => draw();
find("#filters").onsubmit = (event) => event.preventDefault();
// The fields are cleared only after this event.
find("#filters").onreset = () => setTimeout(draw);
draw();
