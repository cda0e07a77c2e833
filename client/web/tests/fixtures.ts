// A real hooke-server for each test, and ways to drive its page.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { test as base, expect, type Page } from "@playwright/test";

export const PROJECT = fileURLToPath(new URL("../../..", import.meta.url));
export const PROGRAMS = join(process.env.HOOKE_BUILD ?? join(PROJECT, "build"), "bin");

/** Nothing in the caller's environment may point a test at another server. */
export const ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("HOOKE_")),
);

export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), "hooke-viewer-"));
  readonly address = `unix:${join(this.folder, "socket")}`;
  url = "";
  private process?: ChildProcess;

  /** A second start takes the same port and data. */
  async start(flags: string[] = []) {
    await this.stop();
    const http = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const all = [
      "--listen",
      this.address,
      "--data",
      join(this.folder, "data"),
      "--http",
      http,
      ...flags,
    ];
    const child = (this.process = spawn(join(PROGRAMS, "hooke-server"), all, { env: ENVIRONMENT }));
    let log = "";
    this.url = await new Promise((resolve, reject) => {
      child.on("close", () => reject(new Error(log)));
      child.stderr.on("data", (text) => {
        const url = /the viewer is at (\S+\/)/.exec((log += text))?.[1];
        if (url) resolve(url);
      });
    });
  }

  async stop(signal: NodeJS.Signals = "SIGKILL") {
    const child = this.process;
    this.process = undefined;
    if (child?.kill(signal)) return (await once(child, "exit"))[0];
  }

  write(name: string, content: string | Buffer) {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  hooke(words: string[], input?: string) {
    const env = { ...ENVIRONMENT, HOOKE_SERVER: this.address };
    return execFileSync(join(PROGRAMS, "hooke"), words, {
      env,
      input,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  }

  /** The address of a new, paused session. */
  view(scene: string) {
    return this.hooke(["view", "-", "--no-open"], scene).replace("?play", "");
  }

  /** What the server, and not the page, says of the session that `page` shows. */
  sample(page: Page): Record<string, number> {
    return JSON.parse(this.hooke(["session", "show", sessionOf(page), "--format", "json"]));
  }
}

export function sessionOf(page: Page) {
  return /#\/sessions\/([^?]+)/.exec(page.url())?.[1] ?? "";
}

export const test = base.extend<{ server: Server }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
  server: async ({}, use) => {
    const server = new Server();
    await server.start();
    await use(server);
    await server.stop();
    rmSync(server.folder, { recursive: true });
  },
  // In every test, the page throws nothing and asks no other server for anything.
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on(
      "console",
      (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()),
    );
    page.on("request", (request) => {
      if (!/^(blob:|data:|https?:\/\/127\.0\.0\.1:)/.test(request.url()))
        faults.push(request.url());
    });
    await use(page);
    expect(faults, server.url).toEqual([]);
  },
});

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const clock = (page: Page) => page.getByRole("timer");

export async function typeScene(page: Page, text: string) {
  await page.getByLabel("The scene's text").click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function downloaded(page: Page, name: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return { name: download.suggestedFilename(), content: readFileSync(await download.path()) };
}

/** The lowest place, and of those the rightmost, where the picture offers something to pull. */
export async function findHandle(page: Page) {
  const found = await page.waitForFunction(() => {
    const stage = document.querySelector<HTMLElement>(".stage");
    if (!stage) return undefined;
    const { left, right, top, bottom } = stage.getBoundingClientRect();
    for (let y = bottom - 1; y > top; y -= 12) {
      for (let x = right - 1; x > left; x -= 12) {
        stage.dispatchEvent(
          new PointerEvent("pointermove", { clientX: x, clientY: y, pointerId: 99 }),
        );
        if (stage.style.cursor === "grab") return { x, y: y - 6 };
      }
    }
  });
  return (await found.jsonValue())!;
}

/** How many colours the first canvas under `selector` shows. */
export function colorCount(page: Page, selector: string) {
  return page
    .locator(`${selector} canvas`)
    .first()
    .evaluate((canvas: HTMLCanvasElement) => {
      const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d")!;
      context.drawImage(canvas, 0, 0);
      return new Set(
        new Uint32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer),
      ).size;
    });
}

export { expect };
