// @ts-check
// The answer: the verdict, the machine, each finding, what to post, and a comparison.

/** @type {Record<Outcome, string>} */
const HEADLINES = {
  faulty: "Something is wrong",
  unexplained: "The cause is not in this text",
  unverified: "Too little here to tell",
  healthy: "No problem found",
};

/** @type {Record<string, string>} */
const CONFIDENCES = {
  certain: "A printed line states it",
  likely: "Several facts point to it",
  possible: "It fits, but nothing proves it",
};

/** With a capital, unless it opens with a name such as `gfx1100` or `rocminfo`. @param {string} text @returns {string} */
function sentence(text) {
  return text.replace(/^(?!roc|amd|hip|cl|lib|ls|pip|apt)[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

/** @param {string[]} lines @param {Answer} answer @returns {void} */
function drawAnswer(lines, { diagnosis, components }) {
  const { machines } = diagnosis;
  const draw = (/** @type {number} */ index) => {
    drawVerdict(machines[index]);
    drawMachine(machines[index], components[index]);
    drawFindings(machines[index], lines);
    drawFields(components[index]);
    drawSource(lines, machines[index].findings);
  };
  const troubled = machines.findIndex(({ outcome }) => outcome === "faulty" || outcome === "unexplained");
  const name = (/** @type {Machine} */ { host }, /** @type {number} */ index) =>
    /^unnamed(\/|$)/.test(host) ? `Machine ${index + 1}` : host;
  const options = machines.map((machine, index) => make("option", `${name(machine, index)}: ${machine.verdict}`));
  const chooser = /** @type {HTMLSelectElement} */ (make("select", options));
  chooser.selectedIndex = Math.max(troubled, 0);
  chooser.onchange = () => draw(chooser.selectedIndex);
  fill(
    element("#chooser"),
    machines.length > 1 && make("label", `This text shows ${figure(machines.length)} machines`, chooser),
  );
  draw(chooser.selectedIndex);
  drawShare(diagnosis);
}

/** @param {Machine} machine @returns {void} */
function drawVerdict({ outcome, verdict, findings: [first], next }) {
  const isFaulty = outcome === "faulty";
  const verdictBox = fill(
    element("#verdict"),
    make("h1", HEADLINES[outcome]),
    isFaulty && make("p.cause", jump("finding-0", sentence(first.message))),
    make("p.soft", sentence(verdict)),
    next && make("p", prose(next)),
  );
  const states = {
    faulty: first?.severity === "error" ? "error" : "warning",
    unexplained: "warning",
    unverified: "unverified",
    healthy: "healthy",
  };
  verdictBox.className = states[outcome];
  verdictBox.dataset.outcome = outcome;
}

/** @param {Machine} machine @param {Component[]} components @returns {void} */
function drawMachine({ summary }, components) {
  const host = components[components.length - 1];
  const fact = (/** @type {string} */ field) =>
    host[field] && `${host[field]}${host.stated?.includes(field) ? " (stated)" : ""}`;
  // The summary is `CPU; devices; runtime`, less what is unknown.
  const parts = summary.split("; ").filter((part) => part !== host.cpu_model);
  const runtime = parts.find((part) => part.startsWith("runtime "));
  const devices = parts.filter((part) => part !== runtime).flatMap((part) => part.split(/(?<=\)), /));
  fill(
    element("#machine"),
    make("h2", "Machine"),
    definitions([
      ["GPU", devices.length > 0 && devices.map((device) => make("div", device))],
      ["CPU", host.cpu_model],
      ["System", fact("os")],
      ["Kernel", fact("kernel_version")],
      ["ROCm", fact("rocm_version") ?? runtime],
    ]),
  );
}

/** @param {Machine} machine @param {string[]} lines @returns {void} */
function drawFindings({ findings, unchecked }, lines) {
  const quote = (/** @type {number} */ number) =>
    jump(`line-${number}`, make("b", `line ${number}`), make("code", shownLine(lines[number - 1] ?? "").trim()));
  const block = (/** @type {Finding} */ finding, /** @type {number} */ index) => {
    const { id, severity, confidence, message, advice, source } = finding;
    const sureness = confidence && Object.assign(make("span.badge", confidence), { title: CONFIDENCES[confidence] });
    const article = make(
      `article.finding.${severity}`,
      make("p.label", make("span", severity), make("code", id), sureness),
      make("h3", sentence(message)),
      finding.lines.length > 0 && make("div.quotes", finding.lines.map(quote)),
      advice && make("p.advice", prose(advice)),
      source && make("p.soft", sourceLink(source)),
    );
    return Object.assign(article, { id: `finding-${index}`, tabIndex: -1 });
  };
  fill(
    element("#findings"),
    findings.length > 0 && [make("h2", "Findings"), ...findings.map(block)],
    unchecked.length > 0 && [
      make("h2", "Not checked"),
      make(
        "ul",
        unchecked.map((gap) => make("li", prose(sentence(gap)))),
      ),
    ],
  );
}

/** @param {Diagnosis} diagnosis @returns {void} */
function drawShare({ brief, report }) {
  const texts = Object.entries({ "brief reply": brief, "full report": report });
  const previews = texts.map(([name, text]) => {
    const shown = Object.assign(make("pre", text), { tabIndex: 0, role: "region", ariaLabel: `The ${name}` });
    return /** @type {HTMLDetailsElement} */ (make("details", make("summary", `Preview of the ${name}`), shown));
  });
  const preview = (/** @type {number} */ chosen) => {
    for (const [index, details] of previews.entries()) details.open = index === chosen;
    return texts[chosen][1];
  };
  const buttons = texts.map(([name], index) => copyButton(`Copy the ${name}`, () => preview(index)));
  buttons[0].classList.add("primary");
  preview(0);
  fill(
    element("#share"),
    make("h2", "Post it"),
    make("p.soft", "Both are Markdown, with stand-ins for names, paths and serials."),
    make("p.actions", buttons),
    previews,
  );
}

/** @param {Comparison} comparison @param {Diagnosis[]} sides @returns {void} */
function drawComparison({ tables, remarks }, sides) {
  const verdicts = [
    "verdict",
    ...sides.map(({ machines }) => [...new Set(machines.map(({ verdict }) => verdict))].join("; ")),
  ];
  const row = (/** @type {string} */ tag, /** @type {string[]} */ cells) =>
    make(
      "tr",
      cells.map((cell) => make(tag, cell)),
    );
  const drawn = tables.map(({ head, rows }, index) =>
    make(
      "table",
      make("thead", row("th", head)),
      make(
        "tbody",
        (index === 0 ? [verdicts, ...rows] : rows).map((cells) => row("td", cells)),
      ),
    ),
  );
  const close = () => {
    fill(element("#comparison"));
    element("#verdict").focus();
  };
  fill(
    element("#comparison"),
    make("header", make("h2", "How the two machines differ"), button("Close", close)),
    drawn,
    remarks.map((remark) => make("p.soft", prose(remark))),
  );
}
