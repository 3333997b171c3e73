// @ts-check
// The text that a search looks through: what the page prints of each host.

/** `cdna 2` gives `cdna #`. @type {(text: string) => string} */
const withoutNumbers = (text) => text.replace(/(?<!\S)\d[\d.]*(?!\S)/g, "#");

/** Texts as lines, without what one may type in several ways. @param {unknown[]} parts @returns {string} */
function searchable(parts) {
  return (
    distinct(parts.flat(Infinity))
      .join("\n")
      .toLowerCase()
      .replace(/[ ,;()]+/g, " ")
      .replace(/(\d)(?:\.0+)? ?([kmgt]ib)\b/g, "$1 $2")
      // The kernel gives an address with its domain, and rocminfo without.
      .replace(/\b0000:(?=[\da-f]{2}:)/g, "")
      .trim()
  );
}

/**
 * @typedef {object} Index
 * @property {string[]} hardware The text of each setup.
 * @property {string[]} facts For each host, what it is and has.
 * @property {string[]} messages For each host, what is said of it.
 * @property {Set<string>} pairs The neighbouring words of these texts, with `#` for a number.
 */
/** @type {Index | undefined} */
let madeIndex;

/** It is made at the first search, so that the page opens sooner. @returns {Index} */
function searchIndex() {
  madeIndex ??= makeIndex();
  return madeIndex;
}

/** @returns {Index} */
function makeIndex() {
  const hardware = fleet.setups.map(({ cpu, devices, slots, software }) => {
    const kinds = slots.map(([kind]) => fleet.kinds[kind]);
    return searchable([
      [cpu, devices?.split(/[(),]/), slots.map(([, address]) => address), software.map((pair) => pair.join(" "))],
      kinds.map((kind) => [kind.product, kind.model, kind.isa, kind.architecture, kind.memory, kind.firmware]),
    ]);
  });
  const facts = fleet.hosts.map((host) => {
    const cards = host.findings?.map((own) => own.cards?.map((card) => [card.serial, card.uuid, card.pci_address]));
    const own = searchable([
      [host.name, host.tags, host.uuids, host.serials, cards, countedProductsOf(host), labelsOf(host)],
      [host.seen === null ? null : day(host.seen), host.ram === null ? null : `RAM ${fleet.texts[host.ram]}`],
      findingsOf(host).map((finding) => finding.id),
    ]);
    return `${hardware[host.setup]}\n${own}`;
  });
  const messages = fleet.hosts.map((host) =>
    searchable([host.failure, findingsOf(host).map((it) => it.message), uncheckedOf(host)]),
  );
  // These stay phrases in a fleet that has none of them, where they must find nothing.
  const labels = [
    NO_GPU,
    UNKNOWN_GPUS,
    "ROCm 0",
    "0 GiB",
    [STATES, MARKS].map((all) => Object.values(all).map(([label]) => label)),
  ];
  const lines = new Set(
    [...facts, ...messages, searchable(labels)].flatMap((text) =>
      text.split("\n").filter((line) => line.includes(" ")),
    ),
  );
  const pairs = [...lines].flatMap((line) => {
    const words = withoutNumbers(line).split(" ");
    return words.slice(1).map((word, position) => `${words[position]} ${word}`);
  });
  return { hardware, facts, messages, pairs: new Set(pairs.filter((pair) => pair !== "# #")) };
}
