// @ts-check
// One host in full.

/** @param {Host} host @param {() => void} close @returns {HTMLElement} */
function hostPanel(host, close) {
  const title = Object.assign(make("h2", host.name), { id: "host-name" });
  const body = make(
    "div",
    hostFacts(host),
    hostFindings(host),
    hostCards(host),
    hostIncidents(host),
    hostChanges(host),
  );
  const closer = Object.assign(button("Close", close), { autofocus: true });
  return make(
    "article",
    make("header", title, closer),
    make(
      "p.actions",
      badges(host),
      copyButton("Copy name", () => wholeList([host])),
      copyButton("Copy as text", () => `${host.name}\n${plainText(body)}`),
    ),
    body,
  );
}

/** For a ticket: a line for each heading, fact and row. @param {HTMLElement} body @returns {string} */
function plainText(body) {
  const line = (/** @type {Element} */ part) => {
    if (part.matches("h2, h3")) return `\n${part.textContent}`;
    if (part.matches("dt")) return `${part.textContent}: ${part.nextElementSibling?.textContent}`;
    if (part.matches("tr")) return [...part.children].map((cell) => cell.textContent).join("  ");
    return part.textContent;
  };
  return `${[...body.querySelectorAll("h2, h3, dt, tr, p")].map(line).join("\n")}\n`;
}

/** @param {Host} host @returns {HTMLElement} */
function hostFacts(host) {
  const setup = fleet.setups[host.setup];
  const isSeen = host.seen !== null;
  return definitions([
    ["Verdict", fleet.texts[host.verdict]],
    ["Last seen", host.seen === null ? "never" : minute(host.seen)],
    ["Failure", host.failure],
    ["CPU", setup.cpu],
    ["RAM", host.ram !== null && fleet.texts[host.ram]],
    [
      "Devices",
      isSeen && `${setup.devices ?? "unknown"}${host.outdated === undefined ? "" : `, as of ${day(host.outdated)}`}`,
    ],
    ["Software", softwareOf(host).join(", ")],
    ["Tags", host.tags?.join(", ")],
    ["Peers", host.marks?.includes("uncompared") && `Not compared. ${MARKS.uncompared[1]}.`],
    ...uncheckedOf(host).map((gap) => /** @type {[string, Child]} */ (["Not checked", gap])),
  ]);
}

/** @param {Host} host @returns {Child[]} */
function hostFindings(host) {
  const block = (/** @type {OwnFinding} */ { shared, since, evidence = [], cards = [] }) => {
    const finding = fleet.findings[shared];
    /** @type {[string, Child | Child[]][]} */
    const details = [["Since", since !== null && minute(since)]];
    for (const card of cards) details.push(["Card", affectedCard(card)]);
    for (const [place, line] of evidence) details.push(["Seen", [`${place} `, make("code", line)]]);
    details.push(["Try", prose(fleet.texts[finding.advice])], ["More", finding.source && sourceLink(finding.source)]);
    return make(
      `section.finding.${finding.severity}`,
      make("h3", findingLabel(finding), finding.message),
      definitions(details),
    );
  };
  return host.findings ? [make("h2", "Findings"), ...host.findings.map(block)] : [];
}

/** @param {AffectedCard} card @returns {string} */
function affectedCard(card) {
  const details = [
    card.product,
    card.pci_address && `at ${card.pci_address}`,
    card.serial && `serial ${card.serial}`,
    card.uuid,
    card.part_number && `part ${card.part_number}`,
    card.vbios_version && `VBIOS ${card.vbios_version}`,
    card.last_seen && `last seen on ${card.last_seen.slice(0, 10)}`,
  ];
  return details.filter(Boolean).join(", ");
}

/** Equal cards under one description. @param {Host} host @returns {Child[]} */
function hostCards(host) {
  const { slots } = fleet.setups[host.setup];
  const table = (/** @type {number} */ kind) => {
    const cells = slots.flatMap(([own, address], place) =>
      own === kind ? [[address, host.uuids?.[place], host.serials?.[place]]] : [],
    );
    const head = ["address", "UUID", "serial"];
    const columns = [...head.keys()].filter((column) => cells.some((row) => row[column]));
    /** @type {(tag: string, row: (MaybeText | undefined)[]) => HTMLElement} */
    const line = (tag, row) =>
      make(
        "tr",
        columns.map((column) => make(tag, row[column])),
      );
    return [
      make("p", make("b", `${cells.length} x ${fleet.kinds[kind].product}`), cardDetails(fleet.kinds[kind])),
      columns.length > 0 &&
        make(
          "table.cards",
          line("th", head),
          cells.map((row) => line("td", row)),
        ),
    ];
  };
  if (slots.length === 0) return [];
  return [
    make("h2", "Cards"),
    host.outdated !== undefined &&
      make("p.state.warning", `Old: as they were on ${day(host.outdated)}. No working run has shown them since.`),
    ...distinct(slots.map(([kind]) => kind)).flatMap(table),
  ];
}

/** @param {CardKind} kind @returns {string} */
function cardDetails(kind) {
  const size = [kind.units && counted(kind.units, "CU"), kind.memory].filter(Boolean).join(", ");
  const details = [
    kind.isa,
    kind.architecture,
    kind.partitions > 1 ? `${kind.partitions} partitions${size && ` of ${size}`}` : size,
    kind.firmware && `firmware ${kind.firmware}`,
    kind.isStale && "old: not seen in the newest run",
  ];
  return details
    .map((detail) => (detail ? `; ${detail}` : ""))
    .join("")
    .replace(";", ":");
}

/** @param {Host} host @returns {Child[]} */
function hostChanges(host) {
  if (host.changes.length === 0) return [];
  return [
    make("h2", "Recent changes"),
    definitions(host.changes.map(([at, text]) => [day(at), fleet.texts[text]])),
    host.omittedChanges !== undefined &&
      make("p.remark", prose(`${counted(host.omittedChanges, "older change")} left out; see \`gpudb history\`.`)),
  ];
}
