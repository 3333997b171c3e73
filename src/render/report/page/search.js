// @ts-check
// From what is in the search box to hosts. Every count on the page is a link to such a search, so
// the hosts behind it can be listed and copied.

/** What `name:value` compares its value with, whole. @type {Record<string, (host: Host) => string[]>} */
const FACETS = {
  is: (host) => [host.state, ...(host.marks ?? []), ...(needsAttention(host) ? ["attention"] : [])],
  product: productsOf,
  isa: isasOf,
  software: softwareOf,
  finding: (host) => findingsOf(host).flatMap((finding) => [finding.id, headingOf(finding)]),
  message: (host) => findingsOf(host).map((finding) => finding.message),
  unchecked: uncheckedOf,
};

/** `gfx942`, `"two words"`, `is:error` or `product:"AMD Instinct MI300X"`. `af:00.0` is a word. */
const TERM = new RegExp(`(?:(${Object.keys(FACETS).join("|")}):)?(?:"((?:[^"\\\\]|\\\\.)*)"?|(\\S+))`, "g");

/** @param {string} facet @param {string} value @returns {string} */
function term(facet, value) {
  return `${facet}:${/^[^\s"]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;
}

/** The hosts that meet every term. @param {string} query @returns {Host[]} */
function findHosts(query) {
  const tests = [...query.matchAll(TERM)].map(([, facet, phrase, word]) => {
    const value = word ?? phrase.replace(/\\(.)/g, "$1");
    return facet ? facetTest(facet, value) : wordTest(value.toLowerCase());
  });
  return fleet.hosts.filter((host) => tests.every((test) => test(host)));
}

/** @param {string} facet @param {string} value @returns {(host: Host) => boolean} */
function facetTest(facet, value) {
  return (host) => FACETS[facet](host).includes(value);
}

const lowerCaseNames = new Set(fleet.hosts.map((host) => host.name.toLowerCase()));

/** @param {string} word @returns {(host: Host) => boolean} */
function wordTest(word) {
  // A host's whole name is no part of a longer one: `n1` does not find `n10`.
  if (lowerCaseNames.has(word)) {
    const escaped = word.replace(/[^\p{L}\p{N}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
    const whole = new RegExp(`(?<![\\w.:-])${escaped}(?![\\w.:-])`, "u");
    return (host) => host.name.toLowerCase() === word || whole.test(hardwareText(host));
  }
  const listed = new Set(expandList(word).filter((name) => lowerCaseNames.has(name)));
  if (listed.size > 0) return (host) => listed.has(host.name.toLowerCase());
  // The kernel gives an address with its domain, and rocminfo without.
  const part = word.replace(/^0000:(?=[\da-f]{2}:)/, "");
  return (host) => hardwareText(host).includes(part) || ownText(host).includes(part);
}

/** @type {(parts: unknown[]) => string} */
const searchable = (parts) => distinct(parts.flat(Infinity)).join("\n").toLowerCase();

const setupTexts = fleet.setups.map(({ cpu, slots, software }) => {
  const kinds = slots.map(([kind]) => fleet.kinds[kind]);
  return searchable([
    cpu,
    slots.map(([, address]) => address),
    kinds.map((kind) => [kind.product, kind.model, kind.isa, kind.architecture, kind.memory, kind.firmware]),
    software.map((pair) => pair.join(" ")),
  ]);
});

/** @param {Host} host @returns {string} */
const hardwareText = (host) => setupTexts[host.setup];

/** Made at the first search, so that the page opens sooner. @type {Map<Host, string>} */
const ownTexts = new Map();

/** @param {Host} host @returns {string} */
function ownText(host) {
  const text =
    ownTexts.get(host) ??
    searchable([
      [host.name, host.failure, host.tags, host.uuids, host.serials],
      [STATES[host.state][0], host.marks?.map((mark) => MARKS[mark][0])],
      findingsOf(host).map((finding) => [finding.id, finding.message]),
      host.findings?.map((own) => own.cards?.map((card) => [card.serial, card.uuid, card.pci_address])),
    ]);
  ownTexts.set(host, text);
  return text;
}
