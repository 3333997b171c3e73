// @ts-check
// The list of hosts, and moving about. The address holds the search and the open host, as in
// `#q=gfx942&host=n23`, and the page is drawn from it, so links, Back and reloading all agree.

const ROWS_AT_FIRST = 100;
const ROWS_AT_ONCE = 1000;

const searchBox = /** @type {HTMLInputElement} */ (element("#search"));
const panel = /** @type {HTMLDialogElement} */ (element("#host"));
const collator = new Intl.Collator("en", { numeric: true });

/** @type {(host: Host) => number} */
const rank = (host) => Object.keys(STATES).indexOf(host.state);

/** Each a name, a cell, and what to sort by. @type {[string, (host: Host) => Child | Child[], (host: Host) => string | number][]} */
const COLUMNS = [
  ["host", hostLink, (host) => host.name],
  ["state", badges, rank],
  ["GPUs", gpuCell, (host) => gpusOf(host).length],
  ["architecture", (host) => isasOf(host).join(", "), (host) => isasOf(host).join()],
  ["memory", (host) => distinct(gpusOf(host).map((gpu) => gpu.memory)).join(", "), (host) => Math.max(0, ...gpusOf(host).map((gpu) => gpu.bytes ?? 0))],
  ["last seen", (host) => (host.seen === null ? "" : day(host.seen)), (host) => host.seen ?? -Infinity],
  ["findings", (host) => findingsOf(host).map((finding) => make("div", finding.message)), (host) => findingsOf(host)[0]?.message ?? ""],
];

const list = {
  /** @type {string | null} */
  query: null,
  /** In natural order. @type {Host[]} */
  hosts: [],
  column: 1,
  sign: 1,
  rows: ROWS_AT_FIRST,
};

/** @param {Host} host @returns {Child[]} */
function gpuCell(host) {
  const gpus = gpusOf(host);
  const counts = productsOf(host).map((product) => {
    const count = gpus.filter((gpu) => gpu.product === product).length;
    return count > 0 ? `${count} x ${product}` : product;
  });
  return [counts.join(", "), gpus.some((gpu) => isUnconfirmed(host, gpu)) && make("span.badge", "old")];
}

/** @param {string} query @returns {void} */
function drawList(query) {
  const [hosts, isSearch] = [findHosts(query), query.trim() !== ""];
  Object.assign(list, { query, hosts, rows: ROWS_AT_FIRST });
  element("#overview").hidden = isSearch;
  element("#list").hidden = hosts.length === 0;
  const total = counted(fleet.hosts.length, "host");
  fill(
    element("#hosts header"),
    make("h2", isSearch ? `${figure(hosts.length)} of ${total} match` : `All ${total}`),
    isSearch && link("q", "", "Clear the search"),
    hosts.length > 0 && [make("span.names", shortList(hosts)), copyHosts(hosts)],
  );
  const cells = hosts.map((host) => make(["i", host.state, ...(host.marks ?? [])].join(".")));
  // The grid is about 250 pixels high, as far as its cells stay large enough to see.
  const pixels = Math.min(18, Math.max(4, Math.floor(Math.sqrt((250 * innerWidth) / hosts.length))));
  fill(element("#grid"), cells).style.setProperty("--cell", `${pixels}px`);
  drawRows();
}

/** @returns {void} */
function drawRows() {
  const keyed = list.hosts.map((host) => ({ host, key: COLUMNS[list.column][2](host) }));
  keyed.sort(({ key: one }, { key: other }) => {
    const areNumbers = typeof one === "number" && typeof other === "number";
    return list.sign * (areNumbers ? one - other || 0 : collator.compare(String(one), String(other)));
  });
  const rows = keyed.slice(0, list.rows).map(({ host }) => make("tr", COLUMNS.map(([, cell]) => make("td", cell(host)))));
  fill(element("#list tbody"), rows);
  document.querySelectorAll("#list th").forEach((heading, column) => {
    heading.ariaSort = column !== list.column ? null : list.sign > 0 ? "ascending" : "descending";
  });
  const showMore = () => {
    list.rows += ROWS_AT_ONCE;
    drawRows();
    element(`#list tbody tr:nth-child(${rows.length + 1}) a`).focus();
  };
  const isCut = rows.length < keyed.length;
  fill(element("#more"), isCut && [`${figure(rows.length)} of ${figure(keyed.length)} rows `, button("Show more", showMore)]);
}

/** @param {number} column @returns {void} */
function sortBy(column) {
  Object.assign(list, { column, sign: column === list.column ? -list.sign : 1 });
  drawRows();
}

/** @param {string} hash @returns {{q?: string, host?: string}} */
function readAddress(hash) {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/**
 * Changes parts of the address, and the page with it. A search that is being typed is one step back.
 * @param {{q?: string, host?: string}} change @param {boolean} [isTyped] @returns {void}
 */
function go(change, isTyped = false) {
  const parts = Object.entries({ ...readAddress(location.hash), ...change }).filter(([, value]) => value);
  const method = isTyped && history.state?.isTyped ? "replaceState" : "pushState";
  history[method]({ isTyped }, "", `#${new URLSearchParams(parts)}`);
  showAddress();
  if (change.q !== undefined) scrollTo(0, 0);
}

/** @returns {void} */
function showAddress() {
  const { q: query = "", host: name } = readAddress(location.hash);
  if (searchBox.value !== query) searchBox.value = query;
  if (list.query !== query) drawList(query);
  document.title = name ? `${name}: Fleet report` : "Fleet report";
  panel.close();
  if (!name) return;
  const host = hostsByName.get(name);
  const absent = () => make("article", make("header", make("h2", `This page has no host ${name}`), button("Close", closeHost)));
  fill(panel, host ? hostPanel(host, closeHost) : absent());
  panel.showModal();
  panel.scrollTo(0, 0);
}

/** @returns {void} */
function closeHost() {
  go({ host: "" });
}

/** @param {Event} event @returns {Host | undefined} */
function hostInGrid(event) {
  return list.hosts[[...element("#grid").children].indexOf(/** @type {Element} */ (event.target))];
}

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  // A click anywhere in a row opens its host, unless it selects text.
  const row = getSelection()?.isCollapsed ? target.closest("#list tbody tr") : null;
  const address = (target.closest("a") ?? row?.querySelector("a"))?.getAttribute("href");
  if (!address?.startsWith("#")) return;
  event.preventDefault();
  go(readAddress(address));
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchBox || panel.open) return;
  event.preventDefault();
  searchBox.select();
  searchBox.focus();
});
searchBox.addEventListener("input", () => go({ q: searchBox.value }, true));
element("#finder").addEventListener("submit", (event) => {
  event.preventDefault();
  if (list.hosts.length === 1) go({ host: list.hosts[0].name });
});
element("#grid").addEventListener("mouseover", (event) => {
  const host = hostInGrid(event);
  const words = host && badges(host).map((badge) => badge.textContent);
  if (host) /** @type {HTMLElement} */ (event.target).title = `${host.name}: ${words?.join(", ")}`;
});
element("#grid").addEventListener("click", (event) => {
  const host = hostInGrid(event);
  if (host) go({ host: host.name });
});
// The article fills the dialog, so only the backdrop is the dialog itself.
panel.addEventListener("mousedown", (event) => event.target === panel && event.offsetX < 0 && closeHost());
// Escape closes it with no help from the script.
panel.addEventListener("close", () => !panel.open && readAddress(location.hash).host && closeHost());
addEventListener("popstate", showAddress);
addEventListener("pageshow", (event) => event.persisted && showAddress());

fill(element("#list thead"), make("tr", COLUMNS.map(([name], column) => make("th", button(name, () => sortBy(column))))));
drawOverview();
showAddress();
