// @ts-check
// What a paste, a drop and each button do. The first text is checked, and a second is compared with it.

/** A text box stalls on more than this, so a longer text cannot be edited. */
const LONGEST_EDITED = 500_000;

const textBox = /** @type {HTMLTextAreaElement} */ (element("#text"));
const secondBox = /** @type {HTMLTextAreaElement} */ (element("#second-text"));
const picker = /** @type {HTMLInputElement} */ (element("#files"));

/** The text whose answer is on the screen. @type {{text: string, diagnosis: Diagnosis} | undefined} */
let shown;
/** Counts the inputs, so that the answer to one that has been replaced is dropped. */
let inputCount = 0;

/** @param {"" | "busy" | "warning"} state @param {...(Child | Child[])} words @returns {void} */
function notify(state, ...words) {
  fill(element("#notice"), ...words).className = state;
  if (state === "warning") element("#notice").scrollIntoView({ block: "nearest" });
}

/** @param {typeof shown} result @returns {void} */
function showScreen(result) {
  shown = result;
  element("#start").hidden = result !== undefined;
  element("#result").hidden = element("nav").hidden = result === undefined;
  element("#edit").hidden = (result?.text.length ?? 0) > LONGEST_EDITED;
  fill(element("#comparison"));
  scrollTo(0, 0);
}

/** @param {string} text What the box is to hold. @returns {void} */
function startWith(text) {
  inputCount++;
  notify("");
  showScreen(undefined);
  textBox.value = text;
  textBox.focus();
}

/** @returns {void} */
function cancel() {
  inputCount++;
  stopCore();
  notify("");
}

/** @param {string | File[]} given @returns {Promise<void>} */
async function take(given) {
  const [own, first] = [++inputCount, shown];
  notify("busy", "Reading… ", button("Cancel", cancel));
  try {
    const { text, skipped } = await readInput(given);
    const answer = await diagnose(text);
    const comparison = first && (await compare(first.text, text));
    if (own !== inputCount) return;
    if (first && comparison) {
      drawComparison(comparison, [first.diagnosis, answer.diagnosis]);
      secondBox.value = "";
      element("#comparison").focus({ preventScroll: true });
      scrollTo(0, 0);
    } else {
      showScreen({ text, diagnosis: answer.diagnosis });
      drawAnswer(splitLines(text), answer);
      element("#verdict").focus({ preventScroll: true });
    }
    if (skipped.length > 0) notify("warning", `Left out: ${notText(skipped)}`);
    else notify("");
  } catch (error) {
    if (own !== inputCount) return;
    const failure = `gpudb failed on this text, or cannot run in this browser (${error}). Try \`gpudb check FILE\`.`;
    notify("warning", prose(error instanceof Refusal ? error.message : failure));
  }
}

document.addEventListener("paste", (event) => {
  const { target, clipboardData } = event;
  if (!clipboardData || (target instanceof HTMLInputElement && target.type === "search")) return;
  const [text, box] = [clipboardData.getData("text/plain"), shown ? secondBox : textBox];
  // Pasting into a text that is being put together only adds to it.
  const isAddition = box.value.trim() !== "" && box.selectionEnd - box.selectionStart < box.value.length;
  if (isAddition && target === box && text !== "" && text.length <= LONGEST_EDITED) return;
  event.preventDefault();
  if (text === "" && clipboardData.files.length > 0) take([...clipboardData.files]);
  else takeWith(box, isAddition ? `${box.value}\n${text}` : text);
});

/** Keeps the text in its box, so that more can be added if it is refused. @param {HTMLTextAreaElement} box @param {string} text @returns {void} */
function takeWith(box, text) {
  if (text.length <= LONGEST_EDITED) box.value = text;
  take(text);
}

for (const type of ["dragover", "dragleave"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
  });
}
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const { dataTransfer: dropped } = event;
  if (dropped) take(dropped.files.length > 0 ? [...dropped.files] : dropped.getData("text/plain"));
});
picker.addEventListener("change", () => {
  if (picker.files?.length) take([...picker.files]);
  // The same file can then be chosen again.
  picker.value = "";
});
for (const box of [textBox, secondBox]) {
  box.addEventListener(
    "keydown",
    ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && take(box.value),
  );
}

const BUTTONS = {
  check: () => take(textBox.value),
  compare: () => take(secondBox.value),
  open: () => picker.click(),
  "open-second": () => picker.click(),
  try: async () => take(await embedded("example").text()),
  edit: () => startWith(shown?.text ?? ""),
  reset: () => startWith(""),
};
for (const [id, act] of Object.entries(BUTTONS)) element(`#${id}`).addEventListener("click", act);
for (const recipe of document.querySelectorAll("#recipes section")) {
  recipe.querySelector("header")?.append(copyButton("Copy", () => `${recipe.querySelector("pre")?.textContent}\n`));
}
// The core gets ready while the user reads the page.
setTimeout(startedWorker);
