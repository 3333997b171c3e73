// @ts-check
// Runs gpudb's core apart from the page, which so stays alive however long a text takes.
// The first message is the module of `binding.rs`, compressed. Each later one is a call.

/**
 * @typedef {{memory: WebAssembly.Memory, buffer: (length: number) => number, diagnose: () => number,
 *   compare: (firstLength: number) => number}} Binding
 */

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;
/** It is kept between calls, since its first call builds the tables' patterns. @type {Binding | undefined} */
let kept;
/** An instance never gives memory back, so it is dropped once it has more than this. */
const MOST_KEPT_BYTES = 256e6;

/** @param {Blob} compressed @returns {Promise<WebAssembly.Module>} */
async function compile(compressed) {
  const bytes = new Response(compressed.stream().pipeThrough(new DecompressionStream("gzip")));
  return WebAssembly.compile(await bytes.arrayBuffer());
}

/** @param {WebAssembly.Module} module @param {"diagnose" | "compare"} name @param {string[]} texts */
async function call(module, name, texts) {
  const binding = kept ?? /** @type {Binding} */ ((await WebAssembly.instantiate(module)).exports);
  // A call that fails may leave the instance broken.
  kept = undefined;
  const view = (/** @type {number} */ length) => {
    // Making room can replace the memory's `buffer`, so the address is asked for first.
    const address = binding.buffer(length);
    return new Uint8Array(binding.memory.buffer, address, length);
  };
  const [first, second] = [texts[0], texts[1] ?? ""].map((text) => new TextEncoder().encode(text));
  const input = view(first.length + second.length);
  input.set(first);
  input.set(second, first.length);
  const answer = JSON.parse(new TextDecoder().decode(view(binding[name](first.length))));
  if (binding.memory.buffer.byteLength <= MOST_KEPT_BYTES) kept = binding;
  return answer;
}

addEventListener("message", async ({ data, ports: [reply] }) => {
  if (!compiled) {
    compiled = compile(data);
    return;
  }
  try {
    reply.postMessage(await call(await compiled, data.name, data.texts));
  } catch (error) {
    reply.postMessage({ failure: String(error) });
  }
});
