// @ts-check
// The fleet, as `data.rs` wrote it, and what follows from it for one host.

/** @typedef {"error" | "warning" | "unverified" | "note" | "healthy"} State */
/** @typedef {"failed" | "silent" | "never-seen" | "accepted" | "partial" | "uncompared"} Mark */
/** @typedef {string | null} MaybeText */
/**
 * @typedef {{id: string, severity: State, message: string, advice: number, source: MaybeText,
 *   isAccepted: boolean}} SharedFinding
 * @typedef {{product: MaybeText, serial: MaybeText, part_number: MaybeText, uuid: MaybeText,
 *   vbios_version: MaybeText, pci_address: MaybeText, last_seen: MaybeText}} AffectedCard
 * @typedef {{shared: number, since: number | null, evidence?: [string, string][],
 *   cards?: AffectedCard[]}} OwnFinding
 * @typedef {{isGpu: boolean, isStale: boolean, product: string, model: string, isa: MaybeText,
 *   architecture: MaybeText, partitions: number, units: number | null, memory: MaybeText,
 *   bytes: number | null, firmware: string}} CardKind
 * @typedef {{cpu: MaybeText, hasNoGpu: boolean, undescribedGpus: number, devices: MaybeText,
 *   slots: [number, MaybeText][], software: [string, string][]}} Setup
 * @typedef {{id: string, severity: State, message: number, since: number, until: number | null,
 *   serial: MaybeText, uuid: MaybeText, pci_address: MaybeText}} Incident
 * @typedef {{name: string, state: State, marks?: Mark[], seen: number | null, outdated?: number,
 *   setup: number, verdict: number, ram: number | null, unchecked?: number[], failure?: string,
 *   tags?: string[], uuids?: MaybeText[], serials?: MaybeText[], findings?: OwnFinding[],
 *   incidents?: Incident[], changes: [number, number][], omittedChanges?: number}} Host
 */

/** @type {{written: number, texts: string[], findings: SharedFinding[], kinds: CardKind[],
 *   setups: Setup[], hosts: Host[]}} */
const fleet = JSON.parse(document.getElementById("data")?.textContent ?? "");
const hostsByName = new Map(fleet.hosts.map((host) => [host.name, host]));

/** The worst first, each with its words and their meaning. @type {Record<State, [string, string]>} */
const STATES = {
  error: ["error", "Its worst finding is an error"],
  warning: ["warning", "Its worst finding is a warning"],
  unverified: ["unverified", "No warning or error, but no whole and current dump either"],
  note: ["notes only", "It has notes or accepted findings, and nothing worse"],
  healthy: ["no finding", "A whole dump shows nothing wrong"],
};

/** @type {Record<Mark, [string, string]>} */
const MARKS = {
  failed: ["failed", "Its newest run failed"],
  silent: ["silent", "The sweeps have gone on without it"],
  "never-seen": ["never seen", "The site file expects it, and the database lacks it"],
  accepted: ["accepted", "The site file accepts one of its findings"],
  partial: ["partial dump", "Something is missing from its dump"],
  uncompared: ["not compared", "Too few hosts are like it for a difference to show"],
};

const NO_GPU = "no GPU";
const UNKNOWN_GPUS = "GPUs unknown";
/** Stands for the GPUs that a dump counts and does not describe, as a benchmark's banner may. */
const UNDESCRIBED = "GPU only declared";

/** @param {Host} host @returns {boolean} */
const needsAttention = (host) => host.state === "error" || host.state === "warning";

/** The words for its state and its marks. @param {Host} host @returns {string[]} */
const labelsOf = (host) => [STATES[host.state][0], ...(host.marks ?? []).map((mark) => MARKS[mark][0])];

/** @param {Host} host @returns {SharedFinding[]} */
const findingsOf = (host) => (host.findings ?? []).map((own) => fleet.findings[own.shared]);

/** @param {Host} host @returns {CardKind[]} */
const cardsOf = (host) => fleet.setups[host.setup].slots.map(([kind]) => fleet.kinds[kind]);

/** @param {Host} host @returns {CardKind[]} */
const gpusOf = (host) => cardsOf(host).filter((card) => card.isGpu);

/** @param {Host} host @param {CardKind} card @returns {boolean} */
const isUnconfirmed = (host, card) => host.outdated !== undefined || card.isStale;

/** Of one product, or else of all. @param {Host} host @param {string} [product] @returns {number} */
function gpuCount(host, product) {
  const { undescribedGpus } = fleet.setups[host.setup];
  if (product === undefined) return gpusOf(host).length + undescribedGpus;
  return product === UNDESCRIBED ? undescribedGpus : gpusOf(host).filter((gpu) => gpu.product === product).length;
}

/** Such as `8 x AMD Instinct MI300X`. @param {Host} host @returns {string[]} */
const countedProductsOf = (host) =>
  productsOf(host).map((product) =>
    gpuCount(host, product) > 0 ? `${gpuCount(host, product)} x ${product}` : product,
  );

/** Never empty, so that every host is in the table of products. @param {Host} host @returns {string[]} */
function productsOf(host) {
  const products = distinct(gpusOf(host).map((gpu) => gpu.product));
  if (gpuCount(host, UNDESCRIBED) > 0) products.push(UNDESCRIBED);
  if (products.length > 0) return products;
  return [fleet.setups[host.setup].hasNoGpu && host.outdated === undefined ? NO_GPU : UNKNOWN_GPUS];
}

/** @param {Host} host @returns {string[]} */
const isasOf = (host) => distinct(gpusOf(host).map((gpu) => gpu.isa ?? gpu.architecture));

/** Such as `amdgpu 6.12.12`. @param {Host} host @returns {string[]} */
const softwareOf = (host) => fleet.setups[host.setup].software.map((pair) => pair.join(" "));

/** @param {Host} host @returns {string[]} */
const uncheckedOf = (host) => (host.unchecked ?? []).map((text) => fleet.texts[text]);

/** `error:run-failed`, or `accepted:run-failed`. @param {SharedFinding} finding @returns {string} */
const headingOf = (finding) => `${finding.isAccepted ? "accepted" : finding.severity}:${finding.id}`;

/** @template T @param {(T | null | undefined)[]} items @returns {T[]} */
function distinct(items) {
  return [...new Set(items)].filter((item) => item !== null && item !== undefined);
}

/**
 * The hosts under each of their keys, the largest group first.
 * @template K @param {Host[]} hosts @param {(host: Host) => K[]} keysOf @returns {[K, Host[]][]}
 */
function groupHosts(hosts, keysOf) {
  /** @type {Map<K, Host[]>} */
  const groups = new Map();
  for (const host of hosts) {
    for (const key of new Set(keysOf(host))) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)?.push(host);
    }
  }
  return [...groups].sort(([, one], [, other]) => other.length - one.length);
}
