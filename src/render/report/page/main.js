// @ts-check
// Moving about. The address holds the search, the table's order and the open host, as in
// `#q=gfx942&sort=-memory&host=n23`. The page is drawn from it, so links, Back and reloading all agree.

/** @typedef {{q?: string, sort?: string, host?: string}} Address */
/**
 * What an entry of the browser's history remembers beside its address.
 * @typedef {object} Step
 * @property {number} [rows] How many rows of the table are shown.
 * @property {number} [scrolled] Where the page was when it was left. Firefox forgets that for a long list.
 * @property {boolean} [isTyped] It is a search that further typing replaces.
 * @property {boolean} [opensHost] The entry before it is the same, but for the open host.
 */

const ROWS_AT_FIRST = 100;
const ROWS_AT_ONCE = 1000;

const DOUBLE_CLICK_MS = 700;
const DEFAULT_ORDER = "state";

const searchBox = /** @type {HTMLInputElement} */ (element("#search"));
const panel = /** @type {HTMLDialogElement} */ (element("#host"));

/** What the list shows now. Drawing it again for nothing would lose the focus. */
let drawn = { query: /** @type {string | null} */ (null), order: "", rows: 0 };
let isClosing = false;
let lastPress = { x: NaN, y: NaN, time: 0, wasOpen: false, isStray: false };

/** @param {string} hash @returns {Address} */
function readAddress(hash) {
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

/** @param {"pushState" | "replaceState"} method @param {Address} change @param {Step} step @returns {void} */
function changeAddress(method, change, step) {
  const parts = Object.entries({ ...readAddress(location.hash), ...change }).filter(([, value]) => value);
  if (method === "pushState") history.replaceState({ ...history.state, scrolled: scrollY }, "");
  history[method](step, "", `#${new URLSearchParams(parts)}`);
  showAddress();
}

/**
 * Makes a search or opens a host, as one step that Back undoes.
 * @param {Address} change @param {boolean} [isTyped] @returns {void}
 */
function go(change, isTyped = false) {
  if (change.q !== undefined) {
    changeAddress(isTyped && history.state?.isTyped ? "replaceState" : "pushState", change, { isTyped });
    scrollTo(0, 0);
  } else if (panel.open) {
    changeAddress("replaceState", change, history.state);
  } else {
    changeAddress("pushState", change, { rows: drawn.rows, opensHost: true });
  }
}

/** Takes back the step that opened the host, so that looking at hosts leaves no steps behind. @returns {void} */
function closeHost() {
  if (isClosing) return;
  isClosing = true;
  if (history.state?.opensHost) history.back();
  else changeAddress("replaceState", { host: "" }, history.state);
}

/** @param {string} column @returns {void} */
function sortBy(column) {
  changeAddress("replaceState", { sort: column === drawn.order ? `-${column}` : column }, history.state);
}

/** @returns {void} */
function showMoreRows() {
  const { rows } = drawn;
  changeAddress("replaceState", {}, { ...history.state, rows: rows + ROWS_AT_ONCE });
  element(`#list tbody tr:nth-child(${rows + 1}) a`).focus();
}

/** @returns {void} */
function showTable() {
  element("#hosts").focus({ preventScroll: true });
  element("#hosts").scrollIntoView();
}

/** @returns {void} */
function showAddress() {
  const { q: query = "", sort: order = DEFAULT_ORDER, host: name } = readAddress(location.hash);
  const rows = history.state?.rows ?? ROWS_AT_FIRST;
  if (searchBox.value !== query) searchBox.value = query;
  if (drawn.query !== query) drawList(query);
  if (drawn.query !== query || drawn.order !== order || drawn.rows !== rows) drawRows(order, rows, showMoreRows);
  drawn = { query, order, rows };
  document.title = name ? `${name}: Fleet report` : "Fleet report";
  isClosing = false;
  panel.close();
  if (!name) return;
  const host = hostsByName.get(name);
  const absent = () =>
    make("article", make("header", make("h2", `This page has no host ${name}`), button("Close", closeHost)));
  fill(panel, host ? hostPanel(host, closeHost) : absent());
  panel.showModal();
  panel.scrollTo(0, 0);
}

/** @param {Event} event @returns {Host | undefined} */
function hostInGrid(event) {
  return listedHosts[[...element("#grid").children].indexOf(/** @type {Element} */ (event.target))];
}

// The first click of a double click opens or closes the panel, so the second would land on something
// that was not there when the user aimed. Browsers differ in whether they then count it as a second.
for (const type of /** @type {const} */ (["mousedown", "click"])) {
  const ignoreStrayClick = (/** @type {MouseEvent} */ event) => {
    const isAtSameSpot = Math.hypot(event.x - lastPress.x, event.y - lastPress.y) < 5;
    const isSoon = event.detail > 1 || event.timeStamp - lastPress.time < DOUBLE_CLICK_MS;
    if (type === "mousedown") {
      const isStray = isAtSameSpot && isSoon && panel.open !== lastPress.wasOpen;
      lastPress = { x: event.x, y: event.y, time: event.timeStamp, wasOpen: panel.open, isStray };
    }
    // A click by keyboard has no detail.
    if (!lastPress.isStray || event.detail === 0) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener(type, ignoreStrayClick, { capture: true });
}
document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  // A click anywhere in a row opens its host, unless it selects text.
  const row = getSelection()?.isCollapsed ? target.closest("#list tbody tr") : null;
  const address = (target.closest("a") ?? row?.querySelector("a"))?.getAttribute("href");
  if (!address?.startsWith("#")) return;
  event.preventDefault();
  if (address === "#hosts") showTable();
  else go(readAddress(address));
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
  if (listedHosts.length === 1) go({ host: listedHosts[0].name });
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
// Escape closes the dialog itself, and the address must follow.
panel.addEventListener("close", () => !panel.open && readAddress(location.hash).host && closeHost());
addEventListener("popstate", () => {
  showAddress();
  if (history.state?.scrolled !== undefined) scrollTo(0, history.state.scrolled);
});
addEventListener("pageshow", (event) => event.persisted && showAddress());

fill(
  element("#list thead"),
  make(
    "tr",
    COLUMNS.map(([name]) =>
      make(
        "th",
        button(name, () => sortBy(name)),
      ),
    ),
  ),
);
drawOverview();
showAddress();
