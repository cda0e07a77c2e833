import { readdirSync } from "node:fs";
import { join } from "node:path";
import {
  button,
  clock,
  colorCount,
  downloaded,
  expect,
  PROJECT,
  sessionOf,
  test,
  typeScene,
} from "./fixtures";

test("the gallery shows every example, and opens one", async ({ page, server }) => {
  await page.goto(server.url);
  const files = readdirSync(join(PROJECT, "examples")).filter((name) => name.endsWith(".yaml"));
  await expect(page.locator(".example")).toHaveCount(files.length);
  await expect.poll(() => colorCount(page, "[href$=bouncing_ball]")).toBeGreaterThan(10);
  await page.locator("[href$='/wave']").click();
  await expect(page.getByRole("img", { name: "The array u" })).toBeVisible();
  await expect(clock(page)).not.toHaveText("t = 0");
});

test("a fault is marked in place, and the mended scene runs", async ({ page, server }) => {
  await page.goto(`${server.url}#/new`);
  await expect(clock(page)).toBeVisible();
  const first = sessionOf(page);
  const scene = (rate: string) =>
    `parameters: {𝛼: 2, rate: 1}\nequations:\n  - y' = -𝛼*${rate}*y\ninitial: {y: 1}\ntime: {until: 1}\n`;
  await typeScene(page, scene("ratee"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("ratee");
  await expect(page.locator(".problem")).toContainText(/Line 3:.*rate/);

  await page.reload();
  await expect(page.locator(".cm-lintRange-error")).toHaveText("ratee");

  await typeScene(page, scene("rate"));
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await page.keyboard.press("Control+Enter");
  await expect.poll(() => sessionOf(page)).not.toBe(first);
  await page.getByLabel("Speed").selectOption("1");
  await expect(clock(page)).toHaveText("t = 1");
  expect(server.sample(page).y).toBeCloseTo(Math.exp(-2), 7);
  expect((await downloaded(page, "Save the scene")).content.toString()).toBe(scene("rate"));
});

test("markup in a name stays text on every screen", async ({ page, server }) => {
  const name = `<img src=x onerror="document.title='hit'"><b>bold</b>`;
  const scene = `name: ${JSON.stringify(name)}\nparameters: {k: 1}\nequations: [x' = k]\ninitial: {x: 0}\ntime: {until: 1}\noptimize: {vary: [k], minimize: (x - 2)^2}`;
  const expectText = async (selector: string) => {
    await expect(page.locator(selector)).toHaveText(name);
    await expect(page.locator("main img:not(.cm-widgetBuffer), main b")).toHaveCount(0);
  };
  await page.goto(server.view(scene));
  await expectText("h1");
  await expect(page).toHaveTitle(`${name} · hooke`);
  await button(page, "Optimize").click();
  await expectText(".job h1");
  for (const list of ["Jobs", "Sessions"]) {
    await page.getByRole("link", { name: list }).click();
    await expect(page.locator("h1")).toHaveText(list);
    await expectText("tbody a");
  }
});

test("files open as people save them, with their data", async ({ page, server }) => {
  const text =
    "name: café\r\ntables: {push: {file: data/push.csv}}\r\nequations: [x' = push(t)]\r\ninitial: {x: 0}\r\ntime: {until: 2}\r\n";
  const open = async (label: string, files: string[]) => {
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      button(page, label).click(),
    ]);
    await chooser.setFiles(files);
  };
  await page.goto(server.url);
  await open("Open a file", [server.write("scene.yaml", Buffer.from(`\ufeff${text}`, "utf16le"))]);
  await expect(page.locator(".problem")).toContainText("not among the files attached");
  await open("Attach data files", [server.write("push.csv", "t;f\n0;0\n2;oops\n")]);
  await expect(page.locator(".problem")).toContainText("push.csv, line 3");
  await open("Attach data files", [server.write("push.csv", "\ufefft;f\r\n0;0\r\n2;1,5\r\n")]);
  await button(page, "Run").click();
  await expect(page.locator("h1")).toHaveText("café");
  await page.getByLabel("Time", { exact: true }).fill("1");
  await expect(clock(page)).toHaveText("t = 2");
  await expect.poll(() => server.sample(page).x).toBeCloseTo(1.5, 7);
  // Whoever follows the link gets the data too.
  await page.reload();
  await expect(page.locator(".verdict")).toContainText("data/push.csv");
});

test("on a phone nothing overflows, and the theme is kept", async ({ page, server }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  const overflow = () =>
    page.evaluate(
      () =>
        Math.max(...["main", ".bar"].map((part) => document.querySelector(part)!.scrollWidth)) -
        innerWidth,
    );
  await page.goto(`${server.url}#/examples/orbit`);
  await expect(page.getByRole("slider", { name: "mu" })).toBeInViewport();
  expect(await overflow()).toBeLessThanOrEqual(0);
  await button(page, "Scene").click();
  await expect(page.getByLabel("The scene's text")).toBeVisible();
  await button(page, "Methods").click();
  await expect(page.getByRole("table")).toBeVisible();
  expect(await overflow()).toBeLessThanOrEqual(0);
  await button(page, "Dark theme").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(15, 18, 25)");
});
