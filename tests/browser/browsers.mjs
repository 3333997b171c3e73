// Starts Debian's Chromium and Firefox without a screen. CHROMIUM and FIREFOX name other programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const onPath = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

export const LAUNCHERS = {
  Chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? onPath("chromium"),
      args: ["--disable-gpu", "--disable-background-networking"],
    }),
  // This channel speaks WebDriver BiDi, and so needs no patched Firefox. package.json holds Playwright
  // at 1.64: later ones send `emulation.setMediaFeaturesOverride`, which Firefox 153 ESR refuses.
  Firefox: () =>
    firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX ?? onPath("firefox-esr") }),
};

/** Fails the test if the page loads anything, logs an error or opens an alert. */
export async function visit(browser, file, hash, work) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on(
    "request",
    (request) => [url, "blob:", "data:"].some((own) => request.url().startsWith(own)) || faults.push(request.url()),
  );
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  try {
    await page.goto(url + hash);
    await work(page);
  } finally {
    await page.close();
  }
  assert.deepEqual(faults, []);
}

/** Presses a button, and returns what can then be pasted. */
export async function copied(page, button) {
  const pressed = await button.elementHandle();
  await pressed.click();
  await page.waitForFunction((it) => it.textContent === "Copied", pressed);
  // The paste page would take the paste for a text to check.
  await page.evaluate(() =>
    addEventListener("paste", (event) => event.stopPropagation(), { capture: true, once: true }),
  );
  const field = await pressed.evaluateHandle((it) => it.parentElement.appendChild(document.createElement("textarea")));
  await field.press("Control+v");
  return field.evaluate((it) => {
    it.remove();
    return it.value;
  });
}

/** Does what the browser's Back button does, within one page. */
export function back(page) {
  return page.evaluate(
    () =>
      new Promise((done) => {
        addEventListener("popstate", () => done(null), { once: true });
        history.back();
      }),
  );
}
