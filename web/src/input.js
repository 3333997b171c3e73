// @ts-check
// From what was pasted or dropped to one text, or to the reason why there is none.

const MOST_MEGABYTES = 20;

/** @typedef {{text: string, skipped: string[]}} Input `skipped` has the names of the binary files. */

/** Files are taken to be from one machine, and are joined. @param {string | File[]} given @returns {Promise<Input>} */
async function readInput(given) {
  const size = typeof given === "string" ? given.length : given.reduce((sum, file) => sum + file.size, 0);
  if (size > MOST_MEGABYTES * 1e6) {
    throw new Refusal(
      `This is ${Math.ceil(size / 1e6)} MB, and the page reads up to ${MOST_MEGABYTES} MB. ` +
        "Paste the part around the error, or run `gpudb check FILE`, which reads up to 2 GiB.",
    );
  }
  const parts =
    typeof given === "string" ? [{ name: "What you pasted", text: given }] : await Promise.all(given.map(readFile));
  const skipped = parts.filter(isBinary).map(({ name }) => name);
  if (skipped.length === parts.length) throw new Refusal(notText(skipped));
  const mail = parts.find(isEncodedMail);
  if (mail) {
    throw new Refusal(
      `${mail.name} is a mail whose parts are encoded. Open it and paste its text, or run \`gpudb check FILE\`.`,
    );
  }
  // The core takes a lone carriage return for a line's end only in a text that has no other.
  const texts = parts
    .filter((part) => !isBinary(part))
    .map(({ text }) => (text.includes("\n") ? text : text.replaceAll("\r", "\n")));
  const text = texts.join("\n");
  if (text.trim() === "") throw new Refusal("There is no text yet. Paste some, drop a file, or try the example.");
  return { text, skipped };
}

/** @param {File} file @returns {Promise<{name: string, text: string}>} */
function readFile(file) {
  return new Promise((resolve, reject) => {
    // Unlike `file.text()`, this heeds a byte-order mark, and PowerShell's `>` writes UTF-16.
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, text: String(reader.result) });
    reader.onerror = () => reject(new Refusal(`${file.name} cannot be read. If it is a folder, drop the files in it.`));
    reader.readAsText(file);
  });
}

/** Only the start counts, since a crash can leave zeros in a log. @type {(part: {text: string}) => boolean} */
const isBinary = ({ text }) => text.slice(0, 1024).includes("\0");

/** Only the command decodes mail. @param {{text: string}} part @returns {boolean} */
function isEncodedMail({ text }) {
  const [head] = text.slice(0, 100_000).split(/\r?\n\r?\n/, 1);
  const isMail = /^MIME-Version:/im.test(head) && /^From:/im.test(head);
  return isMail && /^Content-Transfer-Encoding: *(base64|quoted-printable)/im.test(text);
}

/** @param {string[]} names @returns {string} */
function notText(names) {
  return (
    `${names.join(", ")} ${names.length === 1 ? "is" : "are"} binary, and not text. ` +
    "Unpack an archive first, and paste a terminal's text and not a picture of it."
  );
}
