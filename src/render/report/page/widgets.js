// @ts-check
// The pieces that the page is made of. Text is only ever set as text.

/** @typedef {Node | string | false | null | undefined} Child What is absent is left out. */

const DAY_SECONDS = 24 * 3600;
const NUMBERS = new Intl.NumberFormat("en");

/** @type {(selector: string) => HTMLElement} */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} tag With its classes: `p.soft`. @param {...(Child | Child[])} children @returns {HTMLElement} */
function make(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  return fill(made, ...children);
}

/** @param {HTMLElement} parent @param {...(Child | Child[])} children @returns {HTMLElement} */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/** @type {(count: number) => string} */
const figure = (count) => NUMBERS.format(count);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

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

/** @param {string} label @param {() => void} act @returns {HTMLElement} */
function button(label, act) {
  return Object.assign(make("button", label), { type: "button", onclick: act });
}

/** @param {string} label @param {() => string} text @returns {HTMLElement} */
function copyButton(label, text) {
  const made = button(label, async () => {
    made.textContent = (await copy(text())) ? "Copied" : "Not copied";
    setTimeout(() => (made.textContent = label), 1500);
  });
  made.classList.add("copy");
  made.ariaLive = "polite";
  return made;
}

/** @type {(hosts: Host[]) => HTMLElement} */
const copyHosts = (hosts) => copyButton(`Copy ${counted(hosts.length, "host")}`, () => wholeList(hosts));

/** @param {string} text @returns {Promise<boolean>} */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    document.oncopy = (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    const isCopied = document.execCommand("copy");
    document.oncopy = null;
    return isCopied;
  }
}

/**
 * Draws the first items, and a button that draws the rest.
 * @template T @param {HTMLElement} parent @param {T[]} items @param {number} most
 * @param {(item: T) => HTMLElement} draw @returns {Child[]}
 */
function firstOf(parent, items, most, draw) {
  // The button would take as much room as one more item.
  if (items.length <= most + 1) return [fill(parent, items.map(draw))];
  const more = button(`Show all ${figure(items.length)}`, () => {
    items.slice(most).forEach((item) => parent.append(draw(item)));
    parent.children[most].querySelector("a")?.focus();
    more.remove();
  });
  return [fill(parent, items.slice(0, most).map(draw)), more];
}

/** gpudb's own words, with commands in backticks. @param {string} text @returns {Child[]} */
function prose(text) {
  return text.split("`").map((piece, place) => (place % 2 === 0 ? piece : make("code", piece)));
}

/** @param {string} url @returns {HTMLElement} */
function sourceLink(url) {
  return Object.assign(make("a", url), { href: url, target: "_blank", rel: "noreferrer" });
}

/** Leaves out the labels that have no value. @param {[string, Child | Child[]][]} pairs @returns {HTMLElement} */
function definitions(pairs) {
  const known = pairs.filter(([, value]) => value);
  return make("dl", known.flatMap(([label, value]) => [make("dt", label), make("dd", value)]));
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
