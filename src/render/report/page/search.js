// @ts-check
// From what is in the search box to hosts. Every count on the page is a link to such a search, so
// the hosts behind it can be listed and copied.

/** What `name:value` compares its value with, whole. @type {Record<string, (host: Host) => string[]>} */
const FACETS = {
  is: (host) => [host.state, ...(host.marks ?? []), ...labelsOf(host), ...(needsAttention(host) ? ["attention"] : [])],
  product: productsOf,
  isa: isasOf,
  software: softwareOf,
  finding: (host) => findingsOf(host).flatMap((finding) => [finding.id, headingOf(finding)]),
  message: (host) => findingsOf(host).map((finding) => finding.message),
  unchecked: uncheckedOf,
  tag: (host) => host.tags ?? [],
  incident: (host) => incidentDaysOf(host),
};

/** `gfx942`, `"two words"`, `n[1,7]`, `is:error` or `product:"AMD Instinct MI300X"`. `af:00.0` is a word. */
const TERM = new RegExp(
  String.raw`(?:(${Object.keys(FACETS).join("|")}):)?(?:"((?:[^"\\]|\\.)*)"?|((?:\[[^\]]*\]|[^\s,])+))`,
  "gi",
);

/** @param {string} facet @param {string} value @returns {string} */
function term(facet, value) {
  return `${facet}:${/^[^\s",]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;
}

/** The hosts that meet every term of a search. @param {string} query @returns {Host[]} */
function findHosts(query) {
  const sets = readQuery(query).map(({ hosts }) => new Set(hosts));
  return fleet.hosts.filter((host) => sets.every((set) => set.has(host)));
}

/**
 * Each term of a search, with the hosts that meet it. Hosts' names add up to one term, so `n1 n7`
 * finds both.
 * @param {string} query @returns {{text: string, hosts: Host[]}[]}
 */
function readQuery(query) {
  const terms = [];
  const named = { text: "", hosts: /** @type {Host[]} */ ([]) };
  const tokens = [...query.matchAll(TERM)];
  for (let at = 0; at < tokens.length; at++) {
    const [text, facet, quoted, word] = tokens[at];
    const words = [word ?? quoted.replace(/\\(.)/g, "$1")];
    if (facet) {
      const hasValue = (/** @type {string} */ value) => value.toLowerCase() === words[0].toLowerCase();
      terms.push({ text, hosts: fleet.hosts.filter((host) => FACETS[facet.toLowerCase()](host).some(hasValue)) });
      continue;
    }
    while (word && !tokens[at + 1]?.[1] && isPhrase(words[words.length - 1], tokens[at + 1]?.[3])) {
      words.push(tokens[++at][3]);
    }
    const phrase = words.join(" ");
    const hosts = hostsNamed(phrase.toLowerCase());
    if (hosts.length > 0) named.hosts = named.hosts.concat(hosts);
    else terms.push({ text: phrase, hosts: hostsShowing(phrase) });
  }
  return named.hosts.length > 0 ? [...terms, named] : terms;
}

/** The hosts of a whole name, a range such as `n[1-8]`, or a pattern such as `n1*`. @param {string} word @returns {Host[]} */
function hostsNamed(word) {
  // A host may be named after its hardware, such as `mi300x`, which must still find the others.
  if (/\p{L}/u.test(word) && searchIndex().hardware.some((text) => wholeWords(word).test(text))) return [];
  const names = new Set([word, ...expandList(word)]);
  const glob = new RegExp(
    `^${word
      .split(/\*+/)
      .map((piece) => piece.split("?").map(escaped).join("."))
      .join(".*")}$`,
  );
  return fleet.hosts.filter((host) => names.has(host.name.toLowerCase()) || glob.test(host.name.toLowerCase()));
}

/**
 * The hosts for which the page prints this. Whole words are tried before parts of words, and a host's
 * facts before its findings, so `ROCm 6.1` finds neither 6.12 nor a message that mentions 6.1.
 * @param {string} typed @returns {Host[]}
 */
function hostsShowing(typed) {
  const phrase = searchable([typed]);
  const patterns = [wholeWords(phrase)];
  // A part of a version or a size means nothing. A part of a name, a serial or a UUID does.
  if (!/^[\d.]+$| .*\d/.test(phrase) || /^\d{4,}$/.test(phrase)) {
    patterns.push(new RegExp(WORD_START + escaped(phrase)), new RegExp(escaped(phrase)));
  }
  for (const pattern of patterns) {
    for (const texts of [searchIndex().facts, searchIndex().messages]) {
      const hosts = fleet.hosts.filter((_, position) => pattern.test(texts[position]));
      if (hosts.length > 0) return hosts;
    }
  }
  return [];
}

/**
 * Whether two words belong together, because the page prints them so, with these numbers or others.
 * That holds for `CDNA 2`, `192 GiB` and `no GPU`, and not for `mi300x failed`.
 * @param {string} first @param {string | undefined} second @returns {boolean}
 */
function isPhrase(first, second) {
  return second !== undefined && searchIndex().pairs.has(withoutNumbers(searchable([`${first} ${second}`])));
}

const WORD_START = String.raw`(?<![a-z\d]|\d\.)`;

/** `6.1` matches `6.1.2`, and neither `6.12` nor `5.6.1`. @type {(phrase: string) => RegExp} */
const wholeWords = (phrase) => new RegExp(`${WORD_START}${escaped(phrase)}(?![a-z\\d])`);

/** @type {(text: string) => string} */
const escaped = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
