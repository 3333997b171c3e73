// @ts-check
// Incidents: the plot by day, and those of one host's cards.

const [FEWEST_DAYS, MOST_DAYS] = [14, 90];
const MOST_PLOT_ROWS = 12;

/** @param {Host} host @returns {string[]} */
const incidentDaysOf = (host) => (host.incidents ?? []).map(({ since }) => day(since));

/** A bar for each day shows a bad night, and below it a row for each rack shows a bad rack. @returns {void} */
function drawIncidents() {
  const all = fleet.hosts.flatMap((host) => host.incidents ?? []);
  if (all.length === 0) return;
  const newest = fleet.hosts.reduce((time, host) => Math.max(time, host.seen ?? 0), 0);
  const [first, last] = all.reduce(
    ([min, max], { since }) => [Math.min(min, since), Math.max(max, since)],
    [newest, newest],
  );
  const span = Math.floor(last / DAY_SECONDS) - Math.floor(first / DAY_SECONDS) + 1;
  const length = Math.min(MOST_DAYS, Math.max(FEWEST_DAYS, span));
  const days = Array.from({ length }, (_, index) => day(last - (length - 1 - index) * DAY_SECONDS));
  const countsOf = (/** @type {Host[]} */ hosts) => {
    const counts = new Map(days.map((date) => [date, 0]));
    for (const date of hosts.flatMap(incidentDaysOf)) counts.set(date, (counts.get(date) ?? 0) + 1);
    return days.map((date) => counts.get(date) ?? 0);
  };
  const totals = countsOf(fleet.hosts);
  const rows = plotRows().map(([label, query, hosts]) => ({ label, query, counts: countsOf(hosts) }));
  const [tallest, darkest] = [Math.max(...totals), Math.max(...rows.flatMap(({ counts }) => counts))];
  /** @type {(counts: number[], most: number, query: string) => HTMLElement[]} */
  const cells = (counts, most, query) =>
    counts.map((count, index) => {
      if (count === 0) return make("i");
      const words = `${days[index]}: ${counted(count, "incident")}`;
      const cell = link("q", `${term("incident", days[index])} ${query}`.trim());
      cell.style.setProperty("--share", String(count / most));
      // The keyboard has the days' bars, and is spared the many cells.
      return Object.assign(cell, { title: words, ariaLabel: words, tabIndex: query ? -1 : 0 });
    });
  const older = all.length - sum(totals);
  fill(
    element("#incidents"),
    make("h2", "Incidents by day"),
    make(
      "div.plot",
      [
        make("span.remark", `up to ${figure(tallest)} a day`),
        make("div.days", cells(totals, tallest, "")),
        make("b", figure(sum(totals))),
      ],
      rows.flatMap(({ label, query, counts }) => [
        link("q", query, label),
        make("div.heat", cells(counts, darkest, query)),
        make("b", figure(sum(counts))),
      ]),
      [make("span"), make("p.remark", make("span", days[0]), make("span", days[length - 1]))],
    ),
    make(
      "p.remark",
      "Each counts on the day on which it began.",
      older > 0 && ` ${figure(older)} older ones are in the hosts' panels.`,
    ),
  );
}

/** @type {(counts: number[]) => number} */
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

/**
 * The hosts by their tag `rack`, or without that in runs of neighbouring names. Each group has a
 * label and a search. Of many racks, those with the most incidents are kept.
 * @returns {[string, string, Host[]][]}
 */
function plotRows() {
  const racks = groupHosts(fleet.hosts, (host) => host.tags?.filter((tag) => tag.startsWith("rack=")) ?? []);
  if (racks.length > 1) {
    const count = (/** @type {Host[]} */ hosts) => hosts.flatMap(incidentDaysOf).length;
    const worst = racks.sort(([, one], [, other]) => count(other) - count(one)).slice(0, MOST_PLOT_ROWS);
    return worst
      .sort(([one], [other]) => collator.compare(one, other))
      .map(([tag, hosts]) => [tag, term("tag", tag), hosts]);
  }
  // Racks mostly hold a power of two of hosts.
  const size = 2 ** Math.ceil(Math.log2(Math.max(8, fleet.hosts.length / MOST_PLOT_ROWS)));
  const families = groupHosts(fleet.hosts, (host) => [host.name.replace(/\d+/g, "#")]).filter(
    ([, hosts]) => hosts.length > 1,
  );
  const runs = families.flatMap(([, hosts]) =>
    Array.from({ length: Math.ceil(hosts.length / size) }, (_, index) => hosts.slice(index * size, (index + 1) * size)),
  );
  return runs
    .filter((hosts) => runs.length <= MOST_PLOT_ROWS || hosts.some((host) => host.incidents))
    .slice(0, 2 * MOST_PLOT_ROWS)
    .map((hosts) => [`${hosts[0].name} to ${hosts[hosts.length - 1].name}`, wholeList(hosts), hosts]);
}

/** The host's own, and those that its cards had in other hosts, the newest first. @param {Host} host @returns {Child[]} */
function hostIncidents(host) {
  const names = new Set(distinct([...(host.serials ?? []), ...(host.uuids ?? [])]));
  const isOfCard = (/** @type {Incident} */ { serial, uuid }) =>
    distinct([serial, uuid]).some((name) => names.has(name));
  const found = fleet.hosts.flatMap((place) =>
    (place.incidents ?? []).filter((it) => place === host || isOfCard(it)).map((incident) => ({ place, incident })),
  );
  /** @type {(item: {place: Host, incident: Incident}) => [string, Child[]]} */
  const row = ({ place, incident: { id, severity, message, since, until, serial, uuid, pci_address: address } }) => {
    const details = [
      address && `at ${address}`,
      serial ? `serial ${serial}` : uuid,
      until === null ? "still open" : `ended on ${day(until)}`,
    ];
    return [
      day(since),
      [
        make(`span.state.${severity}`, id),
        place !== host && make("span", " in ", hostLink(place)),
        `: ${fleet.texts[message]} `,
        make("span.remark", `(${details.filter(Boolean).join(", ")})`),
      ],
    ];
  };
  found.sort((one, other) => other.incident.since - one.incident.since);
  return found.length > 0 ? [make("h2", "Incidents"), definitions(found.map(row))] : [];
}
