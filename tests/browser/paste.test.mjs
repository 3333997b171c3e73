// The paste page as its users use it. web/build.sh must have run. With SCREENSHOTS=DIR, pictures are saved there.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";

import { copied, LAUNCHERS, visit } from "./browsers.mjs";
import { gpudb, HOSTILE, project } from "./fleets.mjs";

const PAGE = project("web/dist/gpudb.html");
const folder = mkdtempSync(join(tmpdir(), "gpudb-"));
after(() => rmSync(folder, { recursive: true }));

const read = (path) => readFileSync(project(path), "utf8");
const DESK = read("corpus/w7900-desk/rocminfo.txt");
const DENIED = read("corpus/denied/rocminfo.txt");
const TICKETS = readdirSync(project("tests/tickets")).filter((name) => name.endsWith(".md") && name !== "README.md");

const texts = (page, selector) => page.locator(selector).allTextContents();
const settled = (page) => page.waitForFunction(() => !document.querySelector("#notice.busy"));

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

/** Pastes or drops without the clipboard, which would be slow for many texts or a large one. */
async function give(page, type, text, times = 1) {
  await page.evaluate(
    ([type, text, times]) => {
      const data = new DataTransfer();
      if (type === "drop") data.items.add(new File([text.repeat(times)], "dropped.txt"));
      else data.setData("text/plain", text.repeat(times));
      const event = new Event(type, { bubbles: true, cancelable: true });
      document.body.dispatchEvent(Object.assign(event, { clipboardData: data, dataTransfer: data }));
    },
    [type, text, times],
  );
  await settled(page);
}

async function open(page, ...files) {
  await page.setInputFiles("#files", files);
  await settled(page);
}

async function tryExample(page) {
  await page.click("#try");
  await page.waitForSelector("#verdict h1");
}

/** What the binary says of each ticket: the outcome of each machine, and its findings in order. */
let checked;
function checkedByBinary() {
  checked ??= TICKETS.map((name) => {
    const { machines, findings } = JSON.parse(
      gpudb(folder, ["report", "-", "--no-redact", "-f", "json"], read(`tests/tickets/${name}`)),
    );
    const own = (host) =>
      findings.filter((it) => it.host === host).map((it) => `${it.severity} ${it.id} ${it.message}`.toLowerCase());
    return machines.map(({ host, outcome }) => [outcome, ...own(host)]);
  });
  return checked;
}

test("the page is one file of at most 3 MB", () => assert.ok(statSync(PAGE).size <= 3e6));

for (const [name, launch] of Object.entries(LAUNCHERS)) {
  describe(`the paste page in ${name}`, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser?.close());
    const on = (title, work) => test(title, () => visit(browser, PAGE, "", work));

    on("when empty, it says what it is for and what to run", async (page) => {
      assert.equal(await page.textContent("#privacy"), "Nothing leaves your browser");
      const policy = await page.getAttribute("meta[http-equiv]", "content");
      assert.match(policy, /^default-src 'none';/);
      assert.doesNotMatch(policy, /connect-src|https?:|\*/);
      const [linux, windows] = await page.locator("#recipes button").all();
      assert.match(await copied(page, linux), /^rocminfo$/m);
      assert.match(await copied(page, windows), /^hipInfo$/m);
    });

    on("the example gives the verdict first, and a finding leads to its line and back", async (page) => {
      await tryExample(page);
      assert.equal(await page.textContent("#verdict h1"), "Something is wrong");
      assert.match(await page.textContent(".cause"), /integrated gfx1036/);
      assert.deepEqual((await texts(page, "#answer h2")).slice(0, 2), ["Machine", "Findings"]);
      assert.match(await page.textContent(".advice"), /HIP_VISIBLE_DEVICES=0/);
      await page.locator("#finding-0 .quotes a").last().click();
      const line = page.locator(".hit:focus");
      assert.match(await line.textContent(), /Name:\s+gfx1036/);
      const { y } = await line.boundingBox();
      assert.ok(y > 0 && y < 800, "it is scrolled into view");
      await line.locator("a").first().click();
      assert.equal(await page.locator("#finding-0:focus").count(), 1);
    });

    on("it gives every ticket the outcome and the findings that the binary gives", async (page) => {
      assert.ok(TICKETS.length > 50);
      for (const [index, ticket] of TICKETS.entries()) {
        await page.evaluate(() => document.getElementById("reset").click());
        await give(page, "paste", read(`tests/tickets/${ticket}`));
        const shown = await page.evaluate(() => {
          const chooser = document.querySelector("select");
          return Array.from({ length: chooser?.length ?? 1 }, (_, machine) => {
            if (chooser) Object.assign(chooser, { selectedIndex: machine }).dispatchEvent(new Event("change"));
            const words = (finding) =>
              [".label span", ".label code", "h3"].map((part) => finding.querySelector(part).textContent);
            const findings = [...document.querySelectorAll(".finding")].map((finding) =>
              words(finding).join(" ").toLowerCase(),
            );
            return [document.getElementById("verdict").dataset.outcome, ...findings];
          });
        });
        assert.deepEqual(shown, checkedByBinary()[index], ticket);
      }
    });

    on("the keyboard alone pastes a text and reaches its marked line", async (page) => {
      await page.fill("#text", DENIED);
      for (const key of ["Control+a", "Control+x", "Control+v"]) await page.keyboard.press(key);
      await page.waitForSelector("#verdict:focus");
      for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
      assert.equal(await page.textContent(".finding:focus code"), "kfd-permission");
      for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
      assert.match(await page.textContent(".hit:focus"), /Permission denied/);
      await page.press("#edit", "Enter");
      assert.equal(await page.inputValue("#text"), DENIED);
      await page.keyboard.press("Control+Enter");
      await page.waitForSelector("#verdict:focus");
    });

    on("every field can be opened and searched", async (page) => {
      await give(page, "drop", DESK);
      assert.equal(await page.textContent("#verdict h1"), "No problem found");
      assert.equal(await page.locator("#fields dd:visible").count(), 0);
      await page.locator("#fields summary").nth(1).click();
      assert.ok((await page.locator("#fields dd:visible").count()) > 30);
      await page.fill("#fields input", "pci_device");
      assert.deepEqual(await texts(page, "#fields :is(dt, dd):visible"), ["pci_device_id", "0x7448"]);
    });

    on("one click copies the reply or the report, redacted and as it is previewed", async (page) => {
      const text = `zelda@zeldabox:~$ rocminfo\n${DENIED.replace(/^\S+ is not member/m, "zelda is not member")}`;
      await give(page, "paste", text);
      for (const [label, flags] of Object.entries({
        "Copy the brief reply": ["--brief"],
        "Copy the full report": [],
      })) {
        const posted = await copied(page, page.getByText(label));
        assert.equal(posted, await page.textContent("#share details[open] pre"));
        assert.equal(posted, gpudb(folder, ["report", "-", ...flags], text));
        assert.match(posted, /\/dev\/kfd/);
        assert.doesNotMatch(posted, /zelda/);
      }
    });

    on("a second paste compares the two machines", async (page) => {
      await give(page, "paste", DESK);
      await give(page, "paste", read("corpus/apu-lab/rocminfo.txt"));
      const row = (label) =>
        page
          .locator("#comparison tr", { has: page.getByText(label, { exact: true }) })
          .locator("td")
          .allTextContents();
      assert.match((await row("GPUs")).join("|"), /^GPUs\|.*W7900.*\|.*gfx90c/);
      assert.match((await row("verdict")).join("|"), /^verdict\|no problem found.*\|.*target-unsupported/);
      await page.click("#comparison button");
      assert.deepEqual(await texts(page, "#comparison *, #verdict h1"), ["No problem found"]);
    });

    on("files are joined, in UTF-16 too, and a binary one among them is named", async (page) => {
      const log = Buffer.from("\ufeff[ 5.1] amdgpu 0000:43:00.0: amdgpu: device lost from bus!\r\n", "utf16le");
      await open(page, saved("rocminfo.txt", DESK), saved("dmesg.txt", log), saved("logs.gz", gzipSync(DESK)));
      assert.match(await page.textContent("#machine"), /W7900/);
      assert.match(await page.textContent(".hit"), /device lost from bus!/);
      assert.match(await page.textContent("#notice"), /^Left out: logs\.gz is binary/);
    });

    on("an empty text, a useless one, a binary file, a mail and 50 MB each get their message", async (page) => {
      const says = async (words) => assert.match(await page.textContent("#notice.warning"), words);
      await page.click("#check");
      await says(/no text yet/);
      await give(page, "paste", "Dear all, lunch is at noon.");
      await says(/nothing about a GPU/);
      await open(page, saved("logs.gz", gzipSync(DESK)));
      await says(/^logs\.gz is binary/);
      await give(page, "drop", "From: a@example.org\nMIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\nR1BV\n");
      await says(/^dropped\.txt is a mail/);
      for (const type of ["paste", "drop"]) {
        await give(page, type, "123456789\n", 5e6);
        await says(/^This is 5[01] MB/);
      }
      await tryExample(page);
      assert.equal(await page.textContent("#notice"), "");
    });

    on("a long log is read apart from the page, and shown around its marks", async (page) => {
      const log = `${"[ 1.0] usb 1-1: new device\n".repeat(200_000)}[ 5.1] amdgpu 0000:43:00.0: amdgpu: device lost from bus!\n`;
      await give(page, "drop", log);
      assert.equal(await page.getAttribute(".hit", "data-n"), "200001");
      assert.deepEqual(await texts(page, "#source i"), ["199,959 lines not shown"]);
    });

    on("pasted text stays text", async (page) => {
      await give(
        page,
        "paste",
        `${DESK.replace("AMD Radeon PRO W7900", HOSTILE)}\nRuntimeError: HIP error: ${HOSTILE}\n`,
      );
      for (const part of ["#machine", "#findings", "#fields", "#source"])
        assert.ok((await page.textContent(part)).includes(HOSTILE), part);
      assert.equal(await page.locator("img").count(), 0);
    });

    on("it fits a phone, and follows the theme", async (page) => {
      const look = async (screen) => {
        // Firefox cannot be told which theme to use.
        for (const colorScheme of name === "Chromium" ? ["light", "dark"] : [undefined]) {
          if (colorScheme) await page.emulateMedia({ colorScheme });
          const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
          assert.equal(background === "rgb(255, 255, 255)", colorScheme !== "dark");
          for (const width of [390, 1280]) {
            await page.setViewportSize({ width, height: 800 });
            assert.ok(
              await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
              `${screen} at ${width} px`,
            );
            const path = join(process.env.SCREENSHOTS ?? "", `paste-${screen}-${colorScheme}-${width}.png`);
            if (process.env.SCREENSHOTS && colorScheme) await page.screenshot({ path, fullPage: width < 800 });
          }
        }
      };
      await look("empty");
      await tryExample(page);
      await look("answer");
      await give(page, "paste", DESK);
      await look("comparison");
    });
  });
}
