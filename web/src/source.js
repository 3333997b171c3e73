// @ts-check
// The pasted text, with the lines that the findings quote marked in it.

/** A longer text is shown only at its start and around its marks, since drawing it all would stall the page. */
const MOST_LINES = 3000;
const CONTEXT_LINES = 20;
const LONGEST_LINE = 1000;

/** @param {string} text @returns {string[]} */
function splitLines(text) {
  return text.replace(/\r?\n$/, "").split("\n");
}

/** Without a terminal's colours and a Windows line end. @param {string} line @returns {string} */
function shownLine(line) {
  const shown = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)} …` : line;
  return shown.replace(/\p{Cc}\[[\d;]*[A-Za-z]|\r/gu, "");
}

/** @param {string[]} lines @param {Finding[]} findings @returns {void} */
function drawSource(lines, findings) {
  const marks = findings.flatMap((finding) => finding.lines);
  const around = (/** @type {number} */ number) =>
    Array.from({ length: 2 * CONTEXT_LINES + 1 }, (_, step) => number - CONTEXT_LINES + step);
  const wanted =
    lines.length <= MOST_LINES ? lines.map((_, index) => index + 1) : [1, ...marks, lines.length].flatMap(around);
  const numbers = [...new Set(wanted)].filter((number) => number >= 1 && number <= lines.length).sort((a, b) => a - b);
  const rows = numbers.flatMap((number, index) => {
    const hidden = number - (numbers[index - 1] ?? 0) - 1;
    return [
      hidden > 0 && make("i", `${counted(hidden, "line")} not shown`),
      sourceLine(number, lines[number - 1], findings),
    ];
  });
  fill(
    element("#source"),
    make(
      "header",
      make("h2", "Your text"),
      make("span.soft", `${counted(lines.length, "line")}, ${figure(new Set(marks).size)} marked`),
    ),
    Object.assign(make("pre", rows), { tabIndex: 0, role: "region", ariaLabel: "Your text" }),
  );
  const [box, first] = [element("#source pre"), document.getElementById(`line-${findings[0]?.lines[0]}`)];
  if (first) box.scrollTop = first.offsetTop - box.clientHeight / 3;
}

/** A marked line leads back to its findings. @param {number} number @param {string} text @param {Finding[]} findings @returns {HTMLElement} */
function sourceLine(number, text, findings) {
  const own = findings.filter((finding) => finding.lines.includes(number));
  const links = own.map((finding) => jump(`finding-${findings.indexOf(finding)}`, finding.id));
  const line = make("span", shownLine(text) || " ", links);
  line.dataset.n = String(number);
  return own.length > 0
    ? Object.assign(line, { id: `line-${number}`, className: `hit ${own[0].severity}`, tabIndex: -1 })
    : line;
}

/** A link within the page, which adds no step to the history. @param {string} id @param {...Child} children @returns {HTMLElement} */
function jump(id, ...children) {
  const onclick = (/** @type {Event} */ event) => {
    event.preventDefault();
    const target = element(`#${id}`);
    target.focus({ preventScroll: true });
    // Beside the answer, the text scrolls within its box and the page stays where it is.
    const box = target.closest("pre");
    if (box) box.scrollTop = target.offsetTop - box.clientHeight / 3;
    (box ?? target).scrollIntoView({ block: "nearest" });
  };
  return Object.assign(make("a", ...children), { href: `#${id}`, onclick });
}
