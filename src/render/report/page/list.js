// @ts-check
// The hosts that a search finds, as a grid and as a table.

const collator = new Intl.Collator("en", { numeric: true });

/** @type {(host: Host) => number} */
const rank = (host) => Object.keys(STATES).indexOf(host.state);

/** Each a name, a cell, and what to sort by. @type {[string, (host: Host) => Child | Child[], (host: Host) => string | number][]} */
const COLUMNS = [
  ["host", hostLink, (host) => host.name],
  ["state", badges, rank],
  ["GPUs", gpuCell, (host) => gpuCount(host)],
  ["architecture", (host) => isasOf(host).join(", "), (host) => isasOf(host).join()],
  [
    "memory",
    (host) => distinct(gpusOf(host).map((gpu) => gpu.memory)).join(", "),
    (host) => Math.max(0, ...gpusOf(host).map((gpu) => gpu.bytes ?? 0)),
  ],
  ["last seen", (host) => (host.seen === null ? "" : day(host.seen)), (host) => host.seen ?? -Infinity],
  [
    "findings",
    (host) => findingsOf(host).map((finding) => make("div", finding.message)),
    (host) => findingsOf(host)[0]?.message ?? "",
  ],
];

/** The hosts that the search found, in natural order. @type {Host[]} */
let listedHosts = [];

/** @param {Host} host @returns {Child[]} */
function gpuCell(host) {
  const isOld = gpusOf(host).some((gpu) => isUnconfirmed(host, gpu));
  return [countedProductsOf(host).join(", "), isOld && make("span.badge", "old")];
}

/** @param {string} query @returns {void} */
function drawList(query) {
  const [hosts, isSearch] = [findHosts(query), query.trim() !== ""];
  listedHosts = hosts;
  element("#overview").hidden = isSearch;
  element("#list").hidden = hosts.length === 0;
  const total = counted(fleet.hosts.length, "host");
  fill(
    element("#hosts header"),
    make("h2", isSearch ? `${figure(hosts.length)} of ${total} match` : `All ${total}`),
    isSearch && link("q", "", "Clear the search"),
    hosts.length > 0 && [make("span.names", shortList(hosts)), copyHosts(hosts)],
  );
  fill(element("#search-help"), hosts.length === 0 && searchHelp(query));
  const cells = hosts.map((host) => make(["i", host.state, ...(host.marks ?? [])].join(".")));
  // The grid is about 250 pixels high, as far as its cells stay large enough to see.
  const pixels = Math.min(18, Math.max(4, Math.floor(Math.sqrt((250 * innerWidth) / hosts.length))));
  fill(element("#grid"), cells).style.setProperty("--cell", `${pixels}px`);
}

/** Says why a search found nothing, and what can be typed. @param {string} query @returns {Child[]} */
function searchHelp(query) {
  const unmatched = readQuery(query).filter(({ hosts }) => hosts.length === 0);
  const [first, last] = [fleet.hosts[0], fleet.hosts[fleet.hosts.length - 1]];
  const example = (/** @type {string[]} */ ...queries) =>
    distinct(queries).flatMap((query, index) => [index > 0 && " or ", link("q", query, make("code", query))]);
  const hardware = [...productsOf(first), ...isasOf(first), ...softwareOf(first).slice(-1)];
  return [
    make(
      "p",
      unmatched.length > 0
        ? `Nothing matches ${unmatched.map(({ text }) => `“${text}”`).join(" or ")}.`
        : "Each word finds some hosts, but no host matches them all.",
      " You can type:",
    ),
    definitions([
      ["Hosts", example(`${first.name} ${last.name}`, `${first.name[0]}*`)],
      ["Hardware, software", example(...hardware)],
      ["A state", example("is:attention", "is:error", "is:silent")],
      ["A card", "its serial, UUID or PCI address"],
      ["A finding", "its id, or words from its message"],
    ]),
  ];
}

/**
 * @param {string} order A column's name, after a `-` for the reverse order.
 * @param {number} most @param {() => void} showMore @returns {void}
 */
function drawRows(order, most, showMore) {
  const sign = order.startsWith("-") ? -1 : 1;
  const sorted = COLUMNS.find(([name]) => name === order.replace(/^-/, "")) ?? COLUMNS[1];
  const keyed = listedHosts.map((host) => ({ host, key: sorted[2](host) }));
  keyed.sort(({ key: one }, { key: other }) => {
    const areNumbers = typeof one === "number" && typeof other === "number";
    return sign * (areNumbers ? one - other || 0 : collator.compare(String(one), String(other)));
  });
  const rows = keyed.slice(0, most).map(({ host }) =>
    make(
      "tr",
      COLUMNS.map(([, cell]) => make("td", cell(host))),
    ),
  );
  fill(element("#list tbody"), rows);
  for (const [column, heading] of document.querySelectorAll("#list th").entries()) {
    heading.ariaSort = COLUMNS[column] !== sorted ? null : sign > 0 ? "ascending" : "descending";
  }
  const isCut = rows.length < keyed.length;
  fill(
    element("#more"),
    isCut && [`${figure(rows.length)} of ${figure(keyed.length)} rows `, button("Show more", showMore)],
  );
}
