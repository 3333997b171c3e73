// @ts-check
// The first screen: how old the data is, which hosts need attention, and what hardware there is.

const STALE_DAYS = 2;
const MOST_LINKED_HOSTS = 4;
const MOST_MESSAGES = 3;
const MOST_PRODUCTS = 12;
const MOST_BARS = 5;

/** @returns {void} */
function drawOverview() {
  drawDates();
  drawStatus();
  drawProducts();
  drawFindings();
  drawIncidents();
  drawCharts();
}

/** @returns {void} */
function drawDates() {
  const times = distinct(fleet.hosts.map((host) => host.seen)).sort((a, b) => a - b);
  const [oldest, newest] = [times[0], times[times.length - 1]];
  const age = Math.floor((fleet.written - newest) / DAY_SECONDS);
  const parts = [
    make("span", `Written ${minute(fleet.written)}.`),
    make("span", times.length === 0 ? "No host has been seen." : `Newest data ${minute(newest)}.`),
    age >= STALE_DAYS && make("b.state.warning", `It was ${counted(age, "day")} old by then.`),
    times.length > 0 && day(oldest) !== day(newest) && make("span", `Oldest data ${day(oldest)}.`),
  ];
  fill(
    element("#dates"),
    parts.flatMap((part) => (part ? [part, " "] : [])),
  );
}

/** @returns {void} */
function drawStatus() {
  const [ailing, all] = [findHosts("is:attention"), fleet.hosts.length];
  const unverified = findHosts("is:unverified").length;
  const words = `${figure(ailing.length)} of ${counted(all, "host")} need${ailing.length === 1 ? "s" : ""} attention`;
  const chips = (/** @type {Record<string, [string, string]>} */ names) =>
    Object.entries(names).flatMap(([name, [label, title]]) => {
      const count = findHosts(term("is", name)).length;
      const chip = link("q", term("is", name), make(`i.${name}`), `${label} `, make("b", figure(count)));
      return count > 0 ? [Object.assign(chip, { title })] : [];
    });
  const marks = chips(MARKS);
  fill(
    element("#status"),
    make(
      "header",
      make(
        "h2",
        ailing.length > 0 ? link("q", "is:attention", words) : words,
        unverified > 0 && `, ${figure(unverified)} unverified`,
      ),
      ailing.length > 0 && copyHosts(ailing),
    ),
    make("p.chips.states", chips(STATES)),
    marks.length > 0 && make("p.chips.marks", "Also marked:", marks),
  );
}

/** @returns {void} */
function drawProducts() {
  const isProduct = (/** @type {string} */ name) => ![NO_GPU, UNKNOWN_GPUS, UNDESCRIBED].includes(name);
  const products = groupHosts(fleet.hosts, productsOf);
  products.sort(([one], [other]) => Number(isProduct(other)) - Number(isProduct(one)));
  /** @type {(hosts: Host[], product?: string) => [number, number]} */
  const count = (hosts, product) => {
    const gpus = hosts.flatMap((host) =>
      gpusOf(host)
        .filter((gpu) => product === undefined || gpu.product === product)
        .map((gpu) => isUnconfirmed(host, gpu)),
    );
    return [hosts.reduce((sum, host) => sum + gpuCount(host, product), 0), gpus.filter(Boolean).length];
  };
  const hasUnconfirmed = count(fleet.hosts)[1] > 0;
  /** @type {(label: Child, hosts: Host[], product?: string) => HTMLElement} */
  const row = (label, hosts, product) => {
    const [gpus, unconfirmed] = count(hosts, product);
    const cells = [figure(hosts.length), product === UNKNOWN_GPUS ? "?" : figure(gpus)];
    if (hasUnconfirmed) cells.push(unconfirmed > 0 ? figure(unconfirmed) : "");
    return make(
      "tr",
      make("td", label),
      cells.map((cell) => make("td", cell)),
    );
  };
  const [body, more] = firstOf(make("tbody"), products, MOST_PRODUCTS, ([product, hosts]) =>
    row(link("q", term("product", product), product), hosts, product),
  );
  const head = ["product", "hosts", "GPUs", ...(hasUnconfirmed ? ["old"] : [])];
  const remarks = [
    "A partitioned GPU counts once.",
    products.some(([name]) => name === UNDESCRIBED) &&
      "A GPU is only declared where a dump counts it and does not describe it.",
    hasUnconfirmed &&
      "Old GPUs are among those counted: their host has since failed or gone silent, or no longer shows them.",
    fleet.hosts.some((host) => productsOf(host).length > 1) &&
      "A host with several products is in each row, and once in the total.",
  ];
  fill(
    element("#products"),
    make("h2", "Products"),
    make(
      "table",
      make(
        "thead",
        make(
          "tr",
          head.map((name) => make("th", name)),
        ),
      ),
      body,
      make(
        "tfoot",
        more && make("tr", Object.assign(make("th", more), { colSpan: head.length })),
        row("Total", fleet.hosts),
      ),
    ),
    make("p.remark", remarks.filter(Boolean).join(" ")),
  );
}

/** @returns {void} */
function drawFindings() {
  const groups = groupHosts(fleet.hosts, (host) => findingsOf(host).map(headingOf));
  /** @type {(title: string, kinds: string[]) => Child[]} */
  const section = (title, kinds) => {
    const own = kinds.flatMap((kind) => groups.filter(([heading]) => heading.startsWith(`${kind}:`)));
    return own.length > 0 ? [make("h2", title), ...own.map(findingGroup)] : [];
  };
  fill(
    element("#findings"),
    groups.length === 0 && [make("h2", "Findings"), make("p", "None.")],
    section("Needs attention", ["error", "warning"]),
    section("Accepted", ["accepted"]),
    section("Notes", ["note"]),
    uncheckedSection(),
  );
}

/** One rule's findings of one severity, a line for each message. @param {[string, Host[]]} group @returns {HTMLElement} */
function findingGroup([heading, hosts]) {
  const ownFindings = (/** @type {Host} */ host) => findingsOf(host).filter((it) => headingOf(it) === heading);
  const findings = distinct(hosts.flatMap(ownFindings));
  const messages = groupHosts(hosts, (host) => ownFindings(host).map((finding) => finding.message));
  const query = term("finding", heading);
  const line = (/** @type {[string, Host[]]} */ [message, some]) =>
    make("li", hostLinks(some, `${query} ${term("message", message)}`), " ", message);
  // Advice that differs between hosts is with each host.
  const [advice, ...otherAdvice] = distinct(findings.map((finding) => finding.advice));
  const sources = distinct(findings.map((finding) => finding.source));
  return make(
    `section.finding.${findings[0].severity}`,
    make("header", make("h3", link("q", query, ...findingLabel(findings[0]))), copyHosts(hosts)),
    firstOf(make("ul"), messages, MOST_MESSAGES, line),
    otherAdvice.length === 0 && make("p.remark", prose(fleet.texts[advice])),
    sources.map((source) => make("p.remark", sourceLink(source))),
  );
}

/** A few hosts each open by their own link. @param {Host[]} hosts @param {string} query @returns {HTMLElement} */
function hostLinks(hosts, query) {
  if (hosts.length > MOST_LINKED_HOSTS) return make("span.names", link("q", query, shortList(hosts)));
  return make(
    "span.names",
    hosts.flatMap((host, place) => [place > 0 && ",", hostLink(host)]),
  );
}

/** @returns {Child[]} */
function uncheckedSection() {
  const gaps = groupHosts(fleet.hosts, uncheckedOf);
  const line = (/** @type {[string, Host[]]} */ [gap, hosts]) =>
    make("li", hostLinks(hosts, term("unchecked", gap)), " ", gap);
  if (gaps.length === 0) return [];
  return [
    make("h2", "Not checked"),
    make("section.finding.unverified", firstOf(make("ul"), gaps, MOST_MESSAGES, line)),
  ];
}

/** A chart for each kind of version, since no two kinds can be compared. @returns {void} */
function drawCharts() {
  const names = distinct(fleet.setups.flatMap((setup) => setup.software.map(([name]) => name)));
  const versions = (/** @type {string} */ name) => {
    const bars = groupHosts(fleet.hosts, (host) =>
      fleet.setups[host.setup].software.filter(([own]) => own === name).map(([, version]) => version),
    );
    return chart(`${name} version`, bars, (version) => term("software", `${name} ${version}`));
  };
  const charts = [
    chart("architecture", groupHosts(fleet.hosts, isasOf), (isa) => term("isa", isa)),
    ...names.map(versions),
  ];
  fill(element("#charts"), charts);
}

/** @param {string} name @param {[string, Host[]][]} bars @param {(label: string) => string} query @returns {Child} */
function chart(name, bars, query) {
  const bar = (/** @type {[string, Host[]]} */ [label, hosts]) => {
    const made = make("div.bar", link("q", query(label), label), make("b", figure(hosts.length)));
    made.style.setProperty("--share", `${(100 * hosts.length) / bars[0][1].length}%`);
    return made;
  };
  return bars.length > 0 && make("section", make("h2", `Hosts by ${name}`), firstOf(make("div"), bars, MOST_BARS, bar));
}
