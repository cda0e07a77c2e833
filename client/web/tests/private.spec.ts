// The viewer of `hooke view`, which answers only to the holder of its link.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { button, clock, ENVIRONMENT, expect, PROGRAMS, PROJECT, test } from "./fixtures";

const SCENE = join(PROJECT, "examples/oscillator.yaml");
const REFUSAL = "this viewer is private";

async function view(words: string[], more: Record<string, string> = {}) {
  const env = { ...ENVIRONMENT, ...more };
  const child = spawn(join(PROGRAMS, "hooke"), ["view", ...words], { env });
  const link = String((await once(child.stdout, "data"))[0]).trim();
  const key = /#key=([0-9a-f]{32})\b/.exec(link)![1];
  const stop = async () => {
    child.kill("SIGINT");
    return (await once(child, "exit"))[0];
  };
  return { link, key, origin: new URL(link).origin, pid: child.pid, stop };
}

test("the browser gets the key by no way that others can read", async ({ browser, server }) => {
  const opened = join(server.folder, "opened");
  const BROWSER = server.write(
    "browser",
    `#!/bin/sh\necho "$@" > ${opened}.new && mv ${opened}.new ${opened}\n`,
  );
  chmodSync(BROWSER, 0o700);
  const viewer = await view([SCENE, "--set", "k=4"], { BROWSER });
  const page = await browser.newPage();
  let file: string;
  try {
    await expect.poll(() => existsSync(opened)).toBe(true);
    const argument = readFileSync(opened, "utf8").trim();
    expect(argument).not.toContain(viewer.key);
    file = fileURLToPath(argument);
    expect(statSync(dirname(file)).mode & 0o077).toBe(0);
    const children = readFileSync(`/proc/${viewer.pid}/task/${viewer.pid}/children`, "utf8");
    for (const pid of [viewer.pid, ...children.trim().split(" ")]) {
      expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain(viewer.key);
    }

    await page.goto(argument, { waitUntil: "commit" });
    await expect(clock(page)).not.toHaveText("t = 0");
    await expect(page.getByLabel("The scene's text")).toContainText("{k: 4, m: 1}");
    expect(page.url()).not.toContain(viewer.key);
    expect(await page.context().cookies()).toEqual([]);

    // Another port of the same host stands for another user's server.
    const leaving = page.waitForRequest(server.url);
    await page.evaluate((url) => void setTimeout(() => (location.href = url)), server.url);
    expect(JSON.stringify(await (await leaving).allHeaders())).not.toContain(viewer.key);
    await page.waitForURL(server.url);
    const visible = () => JSON.stringify([document.referrer, sessionStorage, localStorage]);
    expect(await page.evaluate(visible)).not.toContain(viewer.key);
    await page.goBack();
    await page.reload();
    await expect(clock(page)).toBeVisible();
  } finally {
    expect(await viewer.stop()).toBe(130);
  }
  expect(existsSync(dirname(file))).toBe(false);
  await expect(page.getByText("The connection is lost.")).toBeVisible();
  await page.close();
});

test("without the key the API answers nothing", async ({ page, context }) => {
  const viewer = await view([SCENE, "--no-open", "--http", "localhost:0"]);
  const other = await view(["--no-open"]);
  try {
    expect(viewer.origin).toContain("//127.0.0.1:");
    const ask = async (method: string, key: string) => {
      const headers = { "content-type": "application/grpc-web+proto", "hooke-viewer-key": key };
      const url = `${viewer.origin}/hooke.v1.${method}`;
      return (await context.request.post(url, { headers, data: Buffer.alloc(5) })).text();
    };
    expect(await ask("SessionService/ListSessions", viewer.key)).toContain("sessions/");
    for (const method of ["SessionService/ListSessions", "SceneService/LocateViewer"]) {
      for (const key of ["", other.key, viewer.key.slice(0, -1)]) {
        expect(await ask(method, key)).toMatch(/^.{5}grpc-status: 7\r\n/s);
      }
    }

    await page.goto(viewer.link.replace(`key=${viewer.key}`, ""));
    await expect(page.getByRole("alert")).toContainText(REFUSAL, { ignoreCase: true });
    await page.goto(viewer.link);
    await expect(clock(page)).toBeVisible();

    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await button(page, "Copy the link").click();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    const second = await context.newPage();
    await second.goto(copied);
    await expect(clock(second)).toBeVisible();
    await second.goto(other.link);
    await expect(second.getByRole("heading", { name: "oscillator" })).toBeVisible();
  } finally {
    await viewer.stop();
    await other.stop();
  }
});
