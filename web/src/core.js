// @ts-check
// Asks gpudb's core, which `worker.js` runs. The types are those of `src/library`.

/** @typedef {"faulty" | "unexplained" | "unverified" | "healthy"} Outcome */
/**
 * @typedef {{id: string, severity: string, confidence: string | null, message: string, advice: string,
 *   source: string | null, lines: number[]}} Finding
 * @typedef {{host: string, outcome: Outcome, verdict: string, summary: string, findings: Finding[],
 *   unchecked: string[], next: string | null}} Machine
 * @typedef {{machines: Machine[], report: string, brief: string}} Diagnosis
 * @typedef {Record<string, string>} Component The fields of a device or of the host, with their units.
 * @typedef {{diagnosis: Diagnosis, components: Component[][]}} Answer
 * @typedef {{tables: {head: string[], rows: string[][]}[], remarks: string[]}} Comparison
 */

/** An error whose message is meant for the user. */
class Refusal extends Error {}

/** What `build.sh` put into the page. @param {"wasm" | "worker" | "example"} name @returns {Blob} */
function embedded(name) {
  const binary = atob(element(`#${name}`).textContent ?? "");
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Blob([bytes], { type: "text/javascript" });
}

/** @type {Worker | undefined} */
let worker;

/** @returns {Worker} */
function startedWorker() {
  if (!worker) {
    worker = new Worker(URL.createObjectURL(embedded("worker")));
    worker.postMessage(embedded("wasm"));
  }
  return worker;
}

/** Gives up the call that is running. Its promise is never settled. @returns {void} */
function stopCore() {
  worker?.terminate();
  worker = undefined;
}

/** @param {"diagnose" | "compare"} name @param {string[]} texts @returns {Promise<unknown>} */
function ask(name, ...texts) {
  return new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => {
      if (data.refusal) reject(new Refusal(`gpudb does not read this text: ${data.refusal}.`));
      else if (data.failure) reject(new Error(data.failure));
      else resolve(data);
    };
    startedWorker().onerror = (event) => reject(new Error(event.message ?? "its worker did not start"));
    startedWorker().postMessage({ name, texts }, [port2]);
  });
}

/** @param {string} text @returns {Promise<Answer>} */
async function diagnose(text) {
  const answer = /** @type {Answer} */ (await ask("diagnose", text));
  if (answer.diagnosis.machines.length > 0) return answer;
  throw new Refusal(
    "There is nothing about a GPU in this text, which does not mean that all is well. " +
      "Paste the error that you get, or the output of `rocminfo`, `clinfo` or `hipInfo`.",
  );
}

/** Both texts must show a machine. @param {string} first @param {string} second @returns {Promise<Comparison>} */
async function compare(first, second) {
  return /** @type {{comparison: Comparison}} */ (await ask("compare", first, second)).comparison;
}
