// The HTML reports as their readers use them. With SCREENSHOTS=DIR, pictures are saved there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { LAUNCHERS, back, copied, visit } from "./browsers.mjs";
import { ENVIRONMENT, HOSTILE, ODD_HOST, gpudb, makeCluster, makeLargeFleet, makeOddFleet } from "./fleets.mjs";

const folder = mkdtempSync(join(tmpdir(), "gpudb-"));
const [cluster, large, odd] = ["cluster", "large", "odd"].map((name) => join(folder, name));

before(() => {
  makeCluster(cluster);
  makeLargeFleet(large);
  makeOddFleet(odd);
});
after(() => rmSync(folder, { recursive: true }));

const texts = (page, selector) => page.locator(selector).allTextContents();
const listed = (page) => texts(page, "#list td:first-child");
const rows = (page, selector) =>
  page.locator(selector).evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
const openHost = async (page) => (await texts(page, "#host[open] #host-name"))[0];
const shell = (fleet, line) =>
  execFileSync("bash", ["-c", line], { cwd: fleet, env: ENVIRONMENT, encoding: "utf8" }).trim();

async function found(page, query) {
  await page.fill("#search", query);
  return listed(page);
}

for (const [name, launch] of Object.entries(LAUNCHERS)) {
  describe(name, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser?.close());
    const on = (fleet, title, work, hash = "") =>
      test(title, () => visit(browser, join(fleet, "fleet.html"), hash, work));

    on(cluster, "the first screen agrees with itself", async (page) => {
      assert.match(
        await page.textContent("#dates"),
        /^Written \d{4}-\d\d-\d\d \d\d:\d\d UTC\. Newest data 2026-03-08 02:00 UTC\. It was \d+ days old by then\. Oldest data 2026-03-01\./,
      );
      assert.equal(await page.textContent("#status h2"), "5 of 55 hosts need attention");
      assert.deepEqual(await texts(page, ".states a"), ["error 2", "warning 3", "notes only 2", "no finding 48"]);
      assert.deepEqual(await texts(page, ".marks a"), [
        "failed 1",
        "silent 1",
        "never seen 1",
        "accepted 1",
        "not compared 2",
      ]);
      assert.deepEqual(await rows(page, "#products tr"), [
        ["product", "hosts", "GPUs", "old"],
        ["AMD Instinct MI300X", "40", "319", "16"],
        ["AMD Instinct MI250X/MI250", "12", "96", ""],
        ["AMD Radeon Graphics (Cezanne)", "1", "1", ""],
        ["AMD Radeon Pro W7900", "1", "1", ""],
        ["GPUs unknown", "1", "?", ""],
        ["Total", "55", "417", "16"],
      ]);
      const total = await page.locator("#products tfoot").boundingBox();
      assert.ok(total.y + total.height < 800);
      assert.deepEqual(await texts(page, "#charts section:nth-child(3) :is(h2, a)"), [
        "Hosts by amdgpu version",
        "6.12.12",
        "6.7.0",
        "6.8.5",
      ]);
    });

    on(cluster, "every count leads to as many hosts", async (page) => {
      const counts = await page.evaluate(() =>
        [...document.querySelectorAll(".chips a, #products tbody tr, .bar, #findings header")].map((part) => {
          const shown = part.querySelector("b, td:nth-child(2), button").textContent;
          (part.querySelector("a") ?? part.closest("a")).click();
          return [Number(shown.match(/\d+/)), document.querySelectorAll("#list tbody tr").length];
        }),
      );
      assert.equal(counts.length, 32);
      assert.deepEqual(
        counts.filter(([shown, listed]) => shown !== listed),
        [],
      );
    });

    on(cluster, "a host opens in place with all that is known of it, and Back closes it", async (page) => {
      await page.locator("#grid i.error").first().scrollIntoViewIfNeeded();
      const scrolled = await page.evaluate(() => Math.round(scrollY));
      await page.locator("#grid i.error").first().click();
      assert.equal(await openHost(page), "n1");
      assert.match(await page.evaluate(() => location.hash), /^#host=n1$/);
      const text = await page.textContent("#host");
      for (const fact of ["7 GPUs, where it had 8", "AMD EPYC 9554", "2.21 TiB", "af:00.0", "gone from df:00.0"]) {
        assert.ok(text.includes(fact), fact);
      }
      assert.match(await page.getAttribute("#host .finding a", "href"), /^https:\/\/github\.com\//);
      assert.match(
        await copied(page, page.getByText("Copy as text")),
        /^n1\nVerdict: 1 error.*\nCard: [^\n]* at df:00\.0, GPU-\w{12}0001/s,
      );
      await back(page);
      assert.deepEqual([await openHost(page), await page.evaluate(() => Math.round(scrollY))], [undefined, scrolled]);
    });

    on(cluster, "the keyboard finds a host, opens it and closes it", async (page) => {
      await page.keyboard.type("/n7");
      await page.keyboard.press("Enter");
      assert.equal(await openHost(page), "n7");
      assert.match(await page.textContent("#host"), /Old: as they were on 2026-03-01/);
      await page.keyboard.press("Escape");
      await page.waitForFunction(() => location.hash === "#q=n7");
      await page.focus("#list td a");
      await page.keyboard.press("Enter");
      assert.equal(await openHost(page), "n7");
      await page.keyboard.press("Enter");
      await page.waitForFunction(() => location.hash === "#q=n7");
      assert.deepEqual([await openHost(page), await texts(page, "#list a:focus")], [undefined, ["n7"]]);
    });

    on(
      cluster,
      "a link opens a host, and one that was never seen shows no date, GPU or health",
      async (page) => {
        assert.equal(await openHost(page), "n41");
        const advice =
          "Add it to the sweep, or take it out of the class. If it was renamed, change its name in the site file too.";
        assert.deepEqual((await texts(page, "#host dd")).slice(0, 3), ["1 warning (host-silent)", "never", advice]);
        const [row] = await rows(page, "#list tbody tr");
        assert.deepEqual(row.slice(0, 6), ["n41", "warningnever seen", "GPUs unknown", "", "", ""]);
        const name = await copied(page, page.getByText("Copy name"));
        assert.equal(shell(cluster, `"$GPUDB" check ${name} --format hostlist || true`), "n41");
      },
      "#q=is:never-seen&host=n41",
    );

    on(odd, "each host has the findings that check gives it", async (page) => {
      const findings = JSON.parse(gpudb(odd, ["check", "-f", "json"]));
      const shown = await page.evaluate(() =>
        [...document.querySelectorAll("#list td a")].flatMap((/** @type {HTMLElement} */ link) => {
          link.click();
          return [...document.querySelectorAll("#host h3")].map(
            (heading) => `${link.textContent}: ${heading.textContent}`,
          );
        }),
      );
      assert.ok(findings.length > 10);
      assert.deepEqual(shown.sort(), findings.map((it) => `${it.host}: ${it.severity} ${it.id} ${it.message}`).sort());
    });

    on(cluster, "search finds names, hardware, cards and findings", async (page) => {
      const searches = {
        n1: ["n1"],
        "N[10-11],m3": ["m3", "n10", "n11"],
        w7900: ["desk"],
        gfx90c: ["apu-lab"],
        "rdna 3": ["desk"],
        "0000:df:00.0 error": ["n1", "n7"],
        692400000103: ["n2"],
        "GPU-b98cbc9dc5d50001": ["n1"],
        "kfd-permission": ["n7"],
        '"not seen since"': ["n9"],
        "n1 n7": ["n1", "n7"],
        "n1, n7": ["n1", "n7"],
        "m1*": ["m1", "m10", "m11", "m12"],
        "n[1-8] IS:Error": ["n1", "n7"],
        "not seen since": ["n9"],
        w79: ["desk"],
        "runtime 1.14": ["apu-lab", "n20"],
        "runtime 1.1": [],
        "no such thing": [],
      };
      for (const [query, hosts] of Object.entries(searches)) assert.deepEqual(await found(page, query), hosts, query);
    });

    on(cluster, "what the page prints finds just the hosts that it is printed for", async (page) => {
      const counts = {
        "CDNA 2": 12,
        "CDNA 9": 0,
        "ROCm 6.1": 12,
        "192 GiB": 40,
        "192.0GiB": 40,
        "19 GiB": 0,
        "no GPU": 0,
        "8 x AMD Instinct MI250X/MI250": 12,
        "mi300x 192 GiB failed": 1,
        "no finding": 48,
        "amdgpu 6.7": 12,
      };
      for (const [query, count] of Object.entries(counts))
        assert.equal((await found(page, query)).length, count, query);
    });

    on(cluster, "an empty result says why, and offers searches that find hosts", async (page) => {
      await found(page, "mi300x CDNA 9");
      assert.match(await page.textContent("#search-help p"), /^Nothing matches “CDNA 9”\./);
      const examples = await texts(page, "#search-help a");
      assert.ok(examples.length >= 7);
      for (const example of examples) assert.notDeepEqual(await found(page, example), [], example);
    });

    on(cluster, "the plot counts incidents by day and by run of hosts, and leads to their hosts", async (page) => {
      const incidents = JSON.parse(gpudb(cluster, ["incidents", "-f", "json"]));
      const night = incidents.filter(({ since }) => since.startsWith("2026-03-08"));
      const bar = page.locator('.days a[title^="2026-03-08"]');
      assert.equal(await bar.getAttribute("title"), `2026-03-08: ${night.length} incidents`);
      assert.deepEqual((await texts(page, ".plot > a")).slice(0, 2), ["n1 to n8", "n9 to n16"]);
      await page.locator(".heat a").first().click();
      assert.deepEqual((await listed(page)).sort(), ["n1", "n5", "n7"]);
      await back(page);
      await bar.click();
      assert.deepEqual((await listed(page)).sort(), [...new Set(night.map(({ host }) => host))].sort());
      await page.locator("#list").getByText("n1", { exact: true }).click();
      assert.match(
        await page.textContent("#host"),
        /Incidents2026-03-08gpu-count-short: .*\(at df:00\.0, GPU-\w+, still open\)/,
      );
    });

    on(cluster, "a link at the top leads to the table", async (page) => {
      for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
      assert.ok((await page.locator("#hosts").boundingBox()).y < 100);
      await page.keyboard.press("Tab");
      assert.deepEqual(await texts(page, ":focus"), ["Copy 55 hosts"]);
    });

    on(large, "looking at hosts adds no step, and Back finds the list as it was left", async (page) => {
      await page.getByRole("button", { name: "memory" }).click();
      await page.getByText("Show more").click();
      const row = page.locator("#list tbody tr:nth-child(700) a");
      await row.scrollIntoViewIfNeeded();
      const [name, top] = [await row.textContent(), await page.evaluate(() => scrollY)];
      await page.evaluate(() => document.querySelector(".states").querySelector("a").click());
      for (const host of ["n00007", "n00014", "n00021"]) {
        await page.locator("#list").getByText(host, { exact: true }).click();
        await page.getByText("Close").click();
        await page.waitForFunction(() => !location.hash.includes("host"));
      }
      await back(page);
      await page.waitForFunction(() => scrollY > 0);
      assert.equal(await row.textContent(), name);
      // A browser restores the place to the nearest pixel.
      assert.ok(Math.abs((await page.evaluate(() => scrollY)) - top) <= 2);
    });

    on(cluster, "a double click opens a host", async (page) => {
      await page.locator("#list td a").first().dblclick({ delay: 50 });
      assert.deepEqual([await openHost(page), await page.evaluate(() => location.hash)], ["n1", "#host=n1"]);
    });

    on(odd, "GPUs that are only declared are counted as such, and equal sizes are spelt alike", async (page) => {
      await found(page, "mi300x-bench");
      assert.equal((await rows(page, "#list tbody tr"))[0][2], "1 x AMD Instinct MI300X, 7 x GPU only declared");
      await found(page, "");
      assert.deepEqual(
        (await texts(page, "#list td:nth-child(5)")).filter((size) => /\.0+ /.test(size)),
        [],
      );
    });

    on(cluster, "after Back, the box and the table agree", async (page) => {
      const state = async () => [await page.inputValue("#search"), (await listed(page)).length];
      await page.locator("#search").pressSequentially("mi250");
      await page.click(".states a");
      assert.deepEqual(await state(), ["is:error", 2]);
      await back(page);
      assert.deepEqual(await state(), ["mi250", 12]);
      await page.reload();
      assert.deepEqual(await state(), ["mi250", 12]);
      await back(page);
      assert.deepEqual(await state(), ["", 55]);
    });

    on(cluster, "the table is sorted, at first by state", async (page) => {
      assert.deepEqual((await listed(page)).slice(0, 5), ["n1", "n7", "apu-lab", "n9", "n41"]);
      await found(page, "gfx");
      for (const first of ["512 MiB", "192 GiB"]) {
        await page.getByRole("button", { name: "memory" }).click();
        assert.equal((await texts(page, "#list td:nth-child(5)"))[0], first);
      }
    });

    on(large, "of 10,000 hosts, a list is shown short and copied whole", async (page) => {
      assert.ok(statSync(join(large, "fleet.html")).size < 2e6);
      assert.equal(await page.locator("#grid i").count(), 10_000);
      assert.equal(await page.textContent("#more"), "100 of 10,000 rows Show more");
      assert.equal(await page.textContent("#findings .names"), "n[00007,00014,00021,00028,00035] and 995 more");
      const list = await copied(page, page.locator("#findings button"));
      assert.equal(shell(large, `nodeset --count ${list}`), "1000");
      assert.equal(shell(large, `"$GPUDB" check ${list} --format hostlist || true`), list);
    });

    on(odd, "a copied list names the same hosts in a shell, whatever their names", async (page) => {
      await found(page, "w7900");
      const list = await copied(page, page.locator("#hosts header button"));
      assert.equal(list, String.raw`login,n[8-11,098-101],r1n[2-3].lab,w7900-desk 'ann'\''s box; echo'`);
      const hosts = JSON.parse(shell(odd, `"$GPUDB" hosts ${list} --format json`)).map(({ host }) => host);
      assert.deepEqual(hosts.sort(), (await listed(page)).sort());
      assert.equal(shell(odd, `nodeset --count ${list.split(" ")[0]}`), "12");
      // As on a page that is served over plain HTTP.
      await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
      await found(page, "login");
      assert.equal(await copied(page, page.locator("#hosts header button")), "login");
    });

    on(odd, "what is cut short can be opened, and names stay text", async (page) => {
      await page.locator("#products button").click();
      const hosts = (await rows(page, "#products tbody tr")).map((row) => Number(row[1]));
      const stored = JSON.parse(gpudb(odd, ["hosts", "-f", "json"]));
      // One host is also in the row of the GPUs that are only declared.
      assert.deepEqual([hosts.length, hosts.reduce((sum, count) => sum + count)], [17, stored.length + 1]);
      await page.getByRole("link", { name: ODD_HOST }).last().click();
      assert.equal(await openHost(page), ODD_HOST);
      await back(page);
      await page.getByRole("link", { name: "login", exact: true }).last().click();
      assert.ok((await page.textContent("#host")).includes(HOSTILE));
      assert.equal(await page.locator("img").count(), 0);
    });

    on(
      cluster,
      "nothing is wider than the window",
      async (page) => {
        for (const width of [390, 640, 1280]) {
          await page.setViewportSize({ width, height: 800 });
          const excess = await page.evaluate(() =>
            [document.documentElement, document.querySelector("#host")].map((it) => it.scrollWidth - it.clientWidth),
          );
          assert.deepEqual(excess, [0, 0], `${width} px`);
        }
      },
      "#host=n2",
    );

    test("on a ticket, a finding links to its highlighted line and to its source", () =>
      visit(browser, join(odd, "ticket.html"), "", async (page) => {
        assert.match(await page.getAttribute(".finding dd:last-child a", "href"), /^https:\/\//);
        await page.locator(".finding a[href^='#']").last().click();
        const line = page.locator(".hit:target");
        assert.match(await line.textContent(), /Name:\s+gfx90c/);
        const { y } = await line.boundingBox();
        assert.ok(y > 0 && y < 800, "it is scrolled into view");
      }));

    test("on a ticket, every quoted line is a link to its marked place, and a phone can show it all", () =>
      visit(browser, join(odd, "tickets.html"), "", async (page) => {
        const quotes = await page.locator(".finding dt", { hasText: "Seen" }).evaluateAll((terms) =>
          terms.map(({ nextElementSibling: quote }) => {
            const line = document.querySelector(`.hit${quote.querySelector("a").hash}`);
            return [quote.querySelector("a").textContent.split(":").at(-1), line.getAttribute("data-n")];
          }),
        );
        assert.ok(quotes.length > 30);
        assert.deepEqual(
          quotes.filter(([cited, marked]) => cited !== marked),
          [],
        );
        await page.setViewportSize({ width: 390, height: 800 });
        const isCut = (parts) => parts.some((part) => part.scrollWidth > part.clientWidth);
        assert.equal(await page.locator("html, .scroll, pre").evaluateAll(isCut), false);
      }));

    // Firefox cannot be told which theme or medium to use.
    for (const file of name === "Chromium" ? [join(cluster, "fleet.html"), join(odd, "ticket.html")] : []) {
      const kind = file.match(/(\w+)\.html$/)[1];
      test(`the ${kind} page suits light, dark, print and a phone`, () =>
        visit(browser, file, "", async (page) => {
          const looks = {
            light: [{ colorScheme: "light" }, true],
            dark: [{ colorScheme: "dark" }, false],
            print: [{ colorScheme: "dark", media: "print" }, true],
          };
          for (const [look, [media, isWhite]] of Object.entries(looks)) {
            await page.emulateMedia(media);
            const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
            assert.equal(background === "rgb(255, 255, 255)", isWhite, look);
            if (process.env.SCREENSHOTS)
              await page.screenshot({ path: join(process.env.SCREENSHOTS, `${kind}-${look}.png`) });
          }
          await page.setViewportSize({ width: 390, height: 800 });
          assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
        }));
    }
  });
}
