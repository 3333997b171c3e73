// @ts-check
// The pieces that several parts of the fleet page use.

const DAY_SECONDS = 24 * 3600;

/** @type {(seconds: number) => string} */
const day = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 10);

/** @type {(seconds: number) => string} */
const minute = (seconds) => `${new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`;

/** A link that sets one part of the address. @param {"q" | "host"} part @param {string} value @param {...Child} children @returns {HTMLElement} */
function link(part, value, ...children) {
  return Object.assign(make("a", ...children), { href: `#${new URLSearchParams({ [part]: value })}` });
}

/** @type {(host: Host) => HTMLElement} */
const hostLink = (host) => link("host", host.name, host.name);

/** @type {(hosts: Host[]) => HTMLElement} */
const copyHosts = (hosts) => copyButton(`Copy ${counted(hosts.length, "host")}`, () => wholeList(hosts));

/**
 * Draws the first items, and a button that draws the rest.
 * @template T @param {HTMLElement} parent @param {T[]} items @param {number} most
 * @param {(item: T) => HTMLElement} draw @returns {Child[]}
 */
function firstOf(parent, items, most, draw) {
  // The button would take as much room as one more item.
  if (items.length <= most + 1) return [fill(parent, items.map(draw))];
  const more = button(`Show all ${figure(items.length)}`, () => {
    for (const item of items.slice(most)) parent.append(draw(item));
    parent.children[most].querySelector("a")?.focus();
    more.remove();
  });
  return [fill(parent, items.slice(0, most).map(draw)), more];
}

/** A host's state and marks, in words. @param {Host} host @returns {HTMLElement[]} */
function badges(host) {
  const badge = (/** @type {string} */ tag, /** @type {[string, string]} */ [words, title]) =>
    Object.assign(make(tag, words), { title });
  const marks = (host.marks ?? []).map((mark) => badge("span.badge", MARKS[mark]));
  return [badge(`span.state.${host.state}`, STATES[host.state]), ...marks];
}

/** @param {SharedFinding} finding @returns {Child[]} */
function findingLabel(finding) {
  return [make("span", finding.severity), " ", make("code", finding.id), " "];
}
