// @ts-check
// Host ranges such as `n[01-08,12],login1`, spelt as `--format hostlist` spells them.

/** A name that a shell leaves alone, and that can be part of a range. */
const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}._/-]*$/u;
const LONGEST_SHOWN_LIST = 44;
const MOST_RANGE_HOSTS = 100_000;

/**
 * Folds names on their last number: `n01`, `n02` and `n04` give `n[01-02,04]`.
 * @param {string[]} names @returns {string[]} A range for each prefix and suffix.
 */
function foldNames(names) {
  /** @type {Map<string, {prefix: string, suffix: string, numbers: string[]}>} */
  const families = new Map();
  for (const name of names) {
    const [, prefix = name, digits = "", suffix = ""] = /^(.*\D|)(\d{1,15})(\D*)$/.exec(name) ?? [];
    const stem = digits ? `${prefix}\n${suffix}` : name;
    if (!families.has(stem)) families.set(stem, { prefix, suffix, numbers: [] });
    families.get(stem)?.numbers.push(digits);
  }
  return [...families.values()].map(({ prefix, suffix, numbers }) =>
    numbers.length === 1 ? prefix + numbers[0] + suffix : `${prefix}[${foldNumbers(numbers)}]${suffix}`,
  );
}

/** @param {string[]} numbers @returns {string} */
function foldNumbers(numbers) {
  /** @type {[string, string][]} */
  const runs = [];
  for (const digits of numbers.sort((a, b) => a.length - b.length || Number(a) - Number(b))) {
    const run = runs.at(-1);
    if (run && digits === String(Number(run[1]) + 1).padStart(run[0].length, "0")) run[1] = digits;
    else runs.push([digits, digits]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/**
 * All the hosts, for a shell. A name such as `my box` or `a;b` follows as a quoted word of its own.
 * @param {Host[]} hosts @returns {string}
 */
function wholeList(hosts) {
  const names = hosts.map((host) => host.name);
  const ranges = foldNames(names.filter((name) => PLAIN_NAME.test(name))).join(",");
  const odd = names.filter((name) => !PLAIN_NAME.test(name));
  return [ranges, ...odd.map((name) => `'${name.replaceAll("'", "'\\''")}'`)].join(" ").trim();
}

/** `n[01-08,12] and 240 more`, which is never cut within a name. @param {Host[]} hosts @returns {string} */
function shortList(hosts) {
  const first = (/** @type {number} */ count) => foldNames(hosts.slice(0, count).map((host) => host.name)).join(",");
  const whole = first(hosts.length);
  if (whole.length <= LONGEST_SHOWN_LIST) return whole;
  let [fits, overflows] = [1, hosts.length];
  while (overflows - fits > 1) {
    const middle = (fits + overflows) >> 1;
    if (first(middle).length <= LONGEST_SHOWN_LIST - "and 99 more".length) fits = middle;
    else overflows = middle;
  }
  return fits === hosts.length ? whole : `${first(fits)} and ${figure(hosts.length - fits)} more`;
}

/** The names that a list such as `r[1-2]n[01-08],login1` spells out. @param {string} list @returns {string[]} */
function expandList(list) {
  return (list.match(/(?:[^,[]|\[[^\]]*\])+/g) ?? []).flatMap((pattern) => {
    let names = [""];
    for (const [place, piece] of pattern.split(/\[([^\]]*)\]/).entries()) {
      const tails = place % 2 === 0 ? [piece] : piece.split(",").flatMap(expandSpan);
      if (names.length * tails.length > MOST_RANGE_HOSTS) return [];
      names = names.flatMap((head) => tails.map((tail) => head + tail));
    }
    return names;
  });
}

/** `07` or `01-08`. @param {string} span @returns {string[]} */
function expandSpan(span) {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(span) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (!(length <= MOST_RANGE_HOSTS)) return [];
  return Array.from({ length }, (_, step) => String(Number(first) + step).padStart(first.length, "0"));
}
