import { button, colorCount, expect, test } from "./fixtures";

test("methods are measured against the exact curve", async ({ page, server }) => {
  await page.goto(`${server.url}#/examples/oscillator`);
  await button(page, "Methods").click();
  await button(page, "verlet").click();
  await page.getByRole("textbox", { name: "Step" }).fill("0.01");
  await page.keyboard.press("Enter");
  for (const [method, order] of Object.entries({ euler: 1, verlet: 2, rk4: 4 })) {
    const cell = page
      .getByRole("row", { name: new RegExp(`^${method}`) })
      .getByRole("cell")
      .nth(1);
    await expect
      .poll(async () => Math.abs(Number(await cell.textContent()) - order))
      .toBeLessThan(0.1);
  }
  await expect(page.locator(".pair .legend")).toContainText(["verletexact"]);
  expect(await colorCount(page, "[aria-label^='The error of x']")).toBeGreaterThan(50);
});

test("a job is watched to its end, and its result runs", async ({ page, server }) => {
  await page.goto(`${server.url}#/examples/triangle`);
  await button(page, "Optimize").click();
  await expect(page.locator(".job .badge")).toHaveText("succeeded");
  expect(Number(await page.locator(".facts dd").first().textContent())).toBeLessThan(1e-12);
  await expect(page.getByRole("img", { name: /The cost over \d\d? points/ })).toBeVisible();
  for (const side of ["Before", "After"]) {
    await expect.poll(() => colorCount(page, `[aria-label=${side}]`)).toBeGreaterThan(10);
  }
  await button(page, "Open the result").click();
  await page.getByLabel("Speed").selectOption("1");
  await expect(page.locator(".studio .badge")).toHaveText("ended");
  expect(server.sample(page).area).toBeCloseTo(0.2, 5);
});
