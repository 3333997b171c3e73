// @ts-check
// Makes elements, for the fleet page and the paste page. Text is only ever set as text.

/** @typedef {Node | string | false | null | undefined} Child What is absent is left out. */

const NUMBERS = new Intl.NumberFormat("en");

/** @type {(selector: string) => HTMLElement} */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * @param {string} tag With its classes: `p.soft`.
 * @param {...(Child | Child[])} children @returns {HTMLElement}
 */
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
  return make(
    "dl",
    known.flatMap(([label, value]) => [make("dt", label), make("dd", value)]),
  );
}
