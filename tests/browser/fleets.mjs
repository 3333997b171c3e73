// Makes the fleets whose pages are tested, with the real binary. GPUDB names it.

import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const project = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const GPUDB = process.env.GPUDB ?? project("target/debug/gpudb");
/** The clock is two days after the last sweep, or every host would be silent. */
export const ENVIRONMENT = { ...process.env, GPUDB, GPUDB_NOW: "2026-03-10T06:00:00Z" };
export const HOSTILE = "x</script><img src=x onerror=alert(1)>";
export const ODD_HOST = "ann's box; echo";

const corpus = (host, tool = "rocminfo") => readFileSync(project(`corpus/${host}/${tool}.txt`), "utf8");
const RULE = "-".repeat(15);

/** Runs gpudb in a folder, and returns its output. Exit status 1 only means that it found something. */
export function gpudb(folder, args, input) {
  const ran = spawnSync(GPUDB, args, { cwd: folder, input, encoding: "utf8", env: ENVIRONMENT, maxBuffer: 1 << 28 });
  if (ran.status !== 0 && ran.status !== 1) throw new Error(`gpudb ${args.join(" ")}: ${ran.error ?? ran.stderr}`);
  return ran.stdout;
}

/** Stores pairs of hosts and their text, as `dshbak -c` prints them. */
function sweep(folder, at, texts) {
  mkdirSync(folder, { recursive: true });
  gpudb(
    folder,
    ["ingest", "-", "--at", at],
    texts.map(([hosts, text]) => `${RULE}\n${hosts}\n${RULE}\n${text}\n`).join(""),
  );
}

/** Gives each card a UUID that ends in the host's number. */
const numbered = (text, number) => text.replace(/(GPU-[\da-f]{12})[\da-f]{4}/g, `$1${String(number).padStart(4, "0")}`);
const withoutLastGpu = (text) => text.replace(/\*+\s+Agent 10.*(?=\*\*\* Done)/s, "");
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, step) => first + step);

/**
 * n1 to n40 have MI300X cards and m1 to m12 MI250s. After a week, n1 has lost a card, n5 has one
 * with fewer units, n7 fails, n9 is silent, and n20 has another runtime. n41 was never seen.
 */
export function makeCluster(folder) {
  const [mi300x, mi250] = [corpus("mi300x-node"), corpus("mi250-node")];
  const faults = {
    1: withoutLastGpu,
    5: (text) => text.replace(/(Compute Unit: +)304/, "$1228"),
    7: () => corpus("denied"),
    20: (text) => text.replace(/(Runtime Version: +)1\.15/, "$11.14"),
  };
  const others = [
    ...range(1, 12).map((number) => [`m${number}`, numbered(mi250, number)]),
    ["desk", corpus("w7900-desk") + corpus("w7900-desk", "clinfo")],
    ["apu-lab", corpus("apu-lab")],
  ];
  const node = (number) => numbered(mi300x, number);
  const first = range(1, 40).map((number) => [`n${number}`, node(number)]);
  first[1][1] = mi300x + corpus("mi300x-node", "amd-smi");
  // Only a host that has been swept twice can be silent.
  for (const day of ["2026-02-22", "2026-03-01"]) sweep(folder, `${day}T02:00:00Z`, [...first, ...others]);
  const later = first.map(([host, text], place) => [host, faults[place + 1]?.(text) ?? text]);
  sweep(folder, "2026-03-08T02:00:00Z", [...later.filter(([host]) => host !== "n9"), ...others]);
  const site = `[[class]]\nname = "mi300x"\nhosts = "n[1-41]"\nexpect = ["isa=gfx942"]\n
[[accept]]\nhosts = "n5"\nfinding = "capacity-short"\nreason = "card on order"\n`;
  writeFileSync(join(folder, "gpudb.toml"), site);
  gpudb(folder, ["report", "-o", "fleet.html"]);
}

/** 10,000 hosts, of which every seventh up to n07000 fails. */
export function makeLargeFleet(folder) {
  const name = (number) => String(number).padStart(5, "0");
  const hosts = (first, last, fails) =>
    `n[${range(first, last)
      .filter((it) => (it % 7 === 0) === fails)
      .map(name)}]`;
  // Hosts that show the same UUIDs would be taken for one another.
  const anonymous = (host) => corpus(host).replace(/GPU-[\da-f]{16}/g, "GPU-XX");
  sweep(folder, "2026-03-10", [
    [hosts(1, 4000, false), anonymous("mi300x-node")],
    [hosts(4001, 7000, false), anonymous("mi250-node")],
    [hosts(1, 7000, true), corpus("denied")],
    ["n[07001-10000]", anonymous("mi100-node")],
  ]);
  gpudb(folder, ["report", "-o", "fleet.html"]);
}

/** Names that mean something to HTML or to a shell, and more products than the table shows at first. */
export function makeOddFleet(folder) {
  const desk = corpus("w7900-desk").replace(/GPU-[\da-f]{16}/g, "GPU-XX");
  sweep(folder, "2026-03-10", [
    ["n[8-11,098-101],r1n2.lab,r1n3.lab,login", desk.replace("AMD Radeon PRO W7900", HOSTILE)],
  ]);
  gpudb(folder, ["ingest", "-", "--host", ODD_HOST, "--at", "2026-03-10"], desk);
  gpudb(folder, ["ingest", project("corpus"), "--at", "2026-03-10"]);
  gpudb(folder, ["report", "-o", "fleet.html"]);
  gpudb(folder, ["report", project("corpus/ryzen-5700g"), "-o", "ticket.html"]);
  const tickets = readdirSync(project("tests/tickets")).filter((name) => /^[a-k].*\.md$/.test(name));
  gpudb(folder, ["report", ...tickets.map((name) => project(`tests/tickets/${name}`)), "-o", "tickets.html"]);
}
