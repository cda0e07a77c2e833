import { colorCount, expect, findHandle, test } from "./fixtures";

const HAIR = (more: string, gravity: string) => `world: {gravity: ${gravity}, drag: 5}
strands:
  - {name: hair, particles: 20, mass: 0.01, stretch: 1e3, bend: 1e-5, pinned: 2, ${more}}
`;

for (const [space, scene] of Object.entries({
  "2D": HAIR("from: [0, 1], to: [0, 0]", "[0, -9.81]"),
  "3D": HAIR("from: [0, 0, 1], to: [0, 0, 0]", "[0, 0, -9.81]"),
})) {
  test(`the mouse pulls a hair in ${space}, and lets it go`, async ({ page, server }) => {
    await page.goto(server.view(scene));
    const { x, y } = await findHandle(page);
    expect(await colorCount(page, ".stage")).toBeGreaterThan(5);
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 150, y - 100, { steps: 4 });
    await expect.poll(() => server.sample(page)["hair[19].x"]).toBeGreaterThan(0.25);
    await page.mouse.up();
    await expect.poll(() => Math.abs(server.sample(page)["hair[19].x"])).toBeLessThan(0.05);
  });
}

test("the keyboard moves a mass, which is free again afterwards", async ({ page, server }) => {
  await page.goto(
    server.view(`particles: [{name: a, position: [0, 0], pinned: true}, {name: b, position: [1, 0]}]
springs: [{between: [a, b], stiffness: 10}]
integrator: {dt: 0.01}`),
  );
  for (const key of ["g", "ArrowRight", "ArrowRight"])
    await page.getByRole("application").press(key);
  await expect.poll(() => server.sample(page)["b.x"]).toBeGreaterThan(1.04);
  await page.keyboard.press("Escape");
  await page.keyboard.press("Space");
  await expect.poll(() => server.sample(page)["b.x"], { intervals: [130] }).toBeLessThan(1);
});

test("of a very large head, some strands are drawn, and the page says so", async ({
  page,
  server,
}) => {
  await page.goto(
    server.view(`bodies: [{name: head, driven: true, position: [t, 0, 0]}]
strands:
  - {name: hair, count: 2100, particles: 20, stretch: 20, pinned: 2, attach: head, grow: {sphere: {radius: 0.1}, length: 0.1}}`),
  );
  await expect(page.getByText("One strand in 10 is drawn")).toBeVisible();
  await expect(page.getByRole("img", { name: "hair[2090][19].z over time" })).toBeVisible();
  await expect(page.getByLabel("Add a curve")).toContainText("head.x");
});
