import { button, clock, downloaded, expect, sessionOf, test } from "./fixtures";

const RAMP = `name: ramp
parameters: {rate: 1, double: 2*rate}  # kept
equations: [x' = rate, z' = double]
initial: {x: 0, z: 0}
integrator: {method: euler, dt: 0.25}
time: {until: 10}
`;

test("a slider changes the running session, and can be written into the scene", async ({
  page,
  server,
}) => {
  await page.goto(server.view(RAMP));
  await page.getByRole("slider", { name: "rate" }).fill("3");
  await expect(page.getByLabel("double as a number")).toHaveValue("6");
  await button(page, "Step").click();
  await expect(clock(page)).toHaveText("t = 0.25");
  expect(server.sample(page)).toMatchObject({ x: 0.75, z: 1.5 });
  await button(page, "Write into the scene").click();
  await expect(page.getByLabel("The scene's text")).toContainText(
    "{rate: 3, double: 2*rate}  # kept",
  );
});

test("an entry of a formula is written into the scene, and the others still follow", async ({
  page,
  server,
}) => {
  const scene = server.write(
    "stairs.yaml",
    "parameters:\n  a: 1\n  w[i]: a*i for i in 1..3\nequations:\n  - x' = w[2]\ninitial: {x: 0}\n",
  );
  await page.goto(server.hooke(["view", scene, "--no-open"]).replace("?play", ""));
  await expect(page.getByRole("heading", { name: "stairs" })).toBeVisible();
  await page.getByRole("slider", { name: "w[2]" }).fill("5");
  await expect(page.getByLabel("w[2] as a number")).toHaveValue("5");
  await page.getByRole("slider", { name: "a", exact: true }).fill("2");
  await expect(page.getByLabel("w[3] as a number")).toHaveValue("6");
  await button(page, "Write into the scene").click();
  await expect(page.getByLabel("The scene's text")).toContainText(
    /w\[i\]: "?if\(i == 2, 5, a\*i\) for i in 1\.\.3/,
  );
});

test("the keyboard plays, pauses, steps and rewinds, and a fork goes its own way", async ({
  page,
  server,
}) => {
  await page.goto(server.view(RAMP));
  await expect(page.getByRole("img", { name: /over time/ })).toBeVisible();
  await page.keyboard.press(".");
  await expect(clock(page)).toHaveText("t = 0.25");
  await page.keyboard.press("Space");
  await expect(clock(page)).not.toHaveText("t = 0.25");
  await page.keyboard.press("Space");
  await expect(page.locator(".badge")).toHaveText("paused");
  await page.getByLabel("Time", { exact: true }).press("Home");
  await expect(clock(page)).toHaveText("t = 0");
  const original = sessionOf(page);
  await button(page, "Fork").press("Enter");
  await expect.poll(() => sessionOf(page)).not.toBe(original);
  await page.getByLabel("Time", { exact: true }).fill("0.5");
  await expect(clock(page)).toHaveText("t = 5");
  await page.goBack();
  await expect(clock(page)).toHaveText("t = 0");
});

test("a link shows a second person the same run", async ({ page, server, browser }) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(server.view(RAMP));
  await page.getByLabel("Time", { exact: true }).fill("0.2");
  await expect(clock(page)).toHaveText("t = 2");
  await button(page, "Copy the link").click();
  const other = await browser.newPage();
  await other.goto(await page.evaluate(() => navigator.clipboard.readText()));
  await expect(clock(other)).toHaveText("t = 2");
  await other.getByRole("slider", { name: "rate" }).fill("2");
  await expect(page.getByLabel("rate as a number")).toHaveValue("2");
  await button(page, "Step").click();
  await expect(clock(other)).toHaveText("t = 2.25");
  await other.close();
});

test("a CSV holds the frames, and a video plays", async ({ page, server }) => {
  await page.goto(server.view(RAMP));
  await expect(page.getByRole("img", { name: /over time/ })).toBeVisible();
  await button(page, "Step").click();
  await expect(clock(page)).toHaveText("t = 0.25");
  const table = await downloaded(page, "Save a CSV");
  expect([table.name, table.content.toString()]).toEqual([
    "ramp.csv",
    "t,x,z\n0,0,0\n0.25,0.25,0.5\n",
  ]);

  await button(page, "Record a video").click();
  await expect.poll(() => server.sample(page).t).toBeGreaterThan(2);
  const video = await downloaded(page, "Stop and save the video");
  expect(video.name).toBe("ramp.webm");
  const player = await page.context().newPage();
  await player.goto(`file://${server.write(video.name, video.content)}`);
  await expect
    .poll(() => player.locator("video").evaluate((element: HTMLVideoElement) => element.videoWidth))
    .toBeGreaterThan(500);
});

test("a failed run is explained", async ({ page, server }) => {
  await page.goto(
    `${server.view("equations: [x' = x^2]\ninitial: {x: 2}\ntime: {until: 5}")}?play`,
  );
  await expect(page.getByRole("alert")).toContainText(/The run failed:.*t = 0\.(5|49)/);
  await expect(page.locator(".badge")).toHaveText("failed");
});

test("a lost connection is explained, and the page goes on afterwards", async ({
  page,
  server,
}) => {
  await page.goto(server.view(RAMP));
  await button(page, "Step").click();
  await expect(page.getByRole("img", { name: /over time/ })).toBeVisible();
  expect(await server.stop("SIGTERM")).toBe(0);
  await expect(page.getByText("The connection is lost.")).toBeVisible();
  await server.start();
  await expect(page.getByText("The connection is lost.")).toBeHidden();
  await button(page, "Step").click();
  await expect(clock(page)).toHaveText("t = 0.5");
  server.hooke(["session", "delete", sessionOf(page)]);
  await expect(page.getByRole("alert")).toContainText("This session is gone");
});

test("a small network's weights get no sliders", async ({ page, server }) => {
  await page.goto(
    server.view(`parameters: {k: 1}
networks: {p: {inputs: [x, t], layers: [1]}}
equations: ["x' = k*p[0]"]
initial: {x: 1}`),
  );
  await expect(page.locator(".slider .name")).toHaveText(["k"]);
});
