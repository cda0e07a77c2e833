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

test("a running job's cost curve grows, until it is cancelled", async ({ page, server }) => {
  const id = server.hooke(
    ["job", "submit", "-"],
    `parameters: {k: 1}
equations: [x'' = -k*x]
initial: {x: 1}
integrator: {dt: 1e-6}
time: {until: 1}
optimize: {vary: [k], minimize: x^2, method: gradient_descent, rate: 1e-5, iterations: 1000000}`,
  );
  await page.goto(`${server.url}#/jobs/${id}`);
  const curve = page.getByRole("img", { name: /The cost over/ });
  await expect(curve).not.toHaveAccessibleName((await curve.getAttribute("aria-label"))!);
  await button(page, "Cancel").click();
  await expect(page.locator(".badge")).toHaveText("cancelled");
});

test("a fit is shown over its data", async ({ page, server }) => {
  const rows = [0.5, 1, 2, 3, 4].map(
    (t, row) => `${t},${Math.exp(-0.7 * t) + (row % 2 ? 1e-4 : -1e-4)}`,
  );
  server.write("decay.csv", ["t,y", ...rows].join("\n"));
  const scene = server.write(
    "fit.yaml",
    "parameters: {k: 0.2}\nequations: [y' = -k*y]\ninitial: {y: 1}\noptimize: {vary: [k], fit: {file: decay.csv}}",
  );
  await page.goto(server.hooke(["view", scene, "--no-open"]));
  await button(page, "Fit").click();
  await expect(page.getByRole("row", { name: /^k/ })).toContainText(/0\.(700|699)\d*± /);
  await expect(page.getByRole("img", { name: "The fit of y over its data" })).toBeVisible();
  await expect(page.locator(".legend")).toHaveText("measuredbeforefitted");
});
