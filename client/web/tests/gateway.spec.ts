import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { button, clock, ENVIRONMENT, expect, PROGRAMS, type Server, test } from "./fixtures";

const LIST = "/hooke.v1.SessionService/ListSessions";
const EMPTY_MESSAGE = Buffer.alloc(5);
const TOKENS = "ada:0123456789abcdef0123\nbob:fedcba98765432100123\n";

/** The HTTP status, or for 200 with a gRPC status, that. It always goes to the test's own server. */
function ask(server: Server, path: string, headers: Record<string, string> = {}, body?: Buffer) {
  const { hostname, port } = new URL(server.url);
  const options = { hostname, port, path, method: body ? "POST" : "GET", agent: false };
  return new Promise<string>((resolve, reject) => {
    request(
      { ...options, headers: { "content-type": "application/grpc-web+proto", ...headers } },
      (reply) => {
        let text = "";
        reply.on("data", (piece) => (text += piece));
        reply.on("end", () =>
          resolve(/grpc-status: \d+/.exec(text)?.[0] ?? String(reply.statusCode)),
        );
      },
    )
      .on("error", reject)
      .end(body);
  });
}

test("other sites and other names are refused", async ({ server }) => {
  const { host, port } = new URL(server.url);
  const list = (headers: Record<string, string>) => ask(server, LIST, headers, EMPTY_MESSAGE);
  expect(await list({ origin: `http://${host}` })).toBe("grpc-status: 0");
  expect(await list({ host: `localhost:${port}` })).toBe("grpc-status: 0");
  for (const origin of [
    "http://other.example",
    "http://127.0.0.1:1",
    "null",
    `http://${host}.other.example`,
  ]) {
    expect(await list({ origin }), origin).toBe("403");
  }
  const named = { host: `lab.example:${port}`, origin: `http://lab.example:${port}` };
  expect(await list(named)).toBe("403");
  expect(await ask(server, "/", { host: named.host })).toBe("403");
  expect(await list({ "content-type": "text/plain" })).toBe("415");
  await server.start(["--http-host", "lab.example"]);
  expect(await list(named)).toBe("grpc-status: 0");
});

test("bad requests get errors, and the server goes on", async ({ server }) => {
  expect(await ask(server, "/../examples/orbit.yaml")).toBe("404");
  expect(await ask(server, LIST, {}, Buffer.from([0, 0, 0, 0, 9, 1]))).toBe("grpc-status: 3");
  expect(await ask(server, `${LIST}Now`, {}, EMPTY_MESSAGE)).toBe("grpc-status: 12");
  expect(await ask(server, LIST, { authorization: "Bearer é" }, EMPTY_MESSAGE)).toBe(
    "grpc-status: 16",
  );
  expect(await ask(server, LIST, { "content-length": "999999999" }, EMPTY_MESSAGE)).toBe("413");
  expect(await ask(server, "/")).toBe("200");
});

test("the page needs the same tokens as any client", async ({ page, server }) => {
  await server.start(["--tokens-file", server.write("tokens", TOKENS)]);
  expect(await ask(server, LIST, {}, EMPTY_MESSAGE)).toBe("grpc-status: 16");
  const signIn = async (token: string) => {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await button(page, "Sign in").click();
  };
  await page.goto(`${server.url}#/examples/orbit`);
  await signIn("not-the-token");
  await expect(page.getByText("The server refused that token.")).toBeVisible();
  await signIn("0123456789abcdef0123");
  await expect(clock(page)).toBeVisible();
  expect(page.url()).not.toContain("0123456789abcdef");
  await button(page, "Sign out").click();
  await signIn("fedcba98765432100123");
  await expect(page.getByRole("alert")).toContainText(/no session/i);
});

/** The files of a certificate that signs itself. */
function certify(server: Server, name: string) {
  const [keyPath, certPath] = ["key", "pem"].map((kind) => join(server.folder, `${name}.${kind}`));
  const words = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
  execFileSync("openssl", [...words.split(" "), "-keyout", keyPath, "-out", certPath], {
    stdio: "ignore",
  });
  return { keyPath, certPath };
}

test("with a certificate the page is served over TLS", async ({ browser, server }) => {
  const { keyPath, certPath } = certify(server, "localhost");
  await server.start(["--tls-cert", certPath, "--tls-key", keyPath]);
  expect(server.url).toMatch(/^https:/);
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  await page.goto(`${server.url}#/examples/orbit`);
  await expect(clock(page)).not.toHaveText("t = 0");
  await page.close();
});

test("with a client authority, only its certificates get in", async ({ playwright, server }) => {
  const [own, trusted, stranger] = ["localhost", "trusted", "stranger"].map((name) =>
    certify(server, name),
  );
  await server.start([
    "--tls-cert",
    own.certPath,
    "--tls-key",
    own.keyPath,
    "--client-ca",
    trusted.certPath,
  ]);
  const list = async (...identities: (typeof own)[]) => {
    const clientCertificates = identities.map((files) => ({
      ...files,
      origin: new URL(server.url).origin,
    }));
    const caller = await playwright.request.newContext({
      ignoreHTTPSErrors: true,
      clientCertificates,
    });
    const headers = {
      "content-type": "application/grpc-web+proto",
      "hooke-certificate-bin": readFileSync(trusted.certPath, "base64"),
    };
    return (
      await caller.post(new URL(LIST, server.url).href, { headers, data: EMPTY_MESSAGE })
    ).text();
  };
  expect(await list(trusted)).toContain("grpc-status: 0");
  expect(await list(stranger)).toContain("needs a client certificate");
  expect(await list()).toContain("needs a client certificate");
});

test("without credentials it listens only on loopback", async ({ server }) => {
  server.url = "http://0.0.0.0:0/";
  await expect(server.start()).rejects.toThrow("--insecure");
});

test("a name cannot reorder the text around it", async ({ page, server }) => {
  const scene = `name: "a\\u202eb\\u009bc"\nequations: [x' = 1]\ninitial: {x: 0}\n`;
  await page.goto(server.view(scene));
  await expect(page).toHaveTitle("a b c · hooke");
  await page.getByRole("link", { name: "Sessions" }).click();
  await expect(page.getByRole("link", { name: /^a b c$/ })).toBeVisible();
});

test("hooke view places a fault in the file", ({ server }) => {
  const scene = server.write("bad.yaml", "equations:\n  - x' = -k*x\ninitial: {x: 1}\n");
  const { status, stderr } = spawnSync(join(PROGRAMS, "hooke"), ["view", scene], {
    env: ENVIRONMENT,
    encoding: "utf8",
  });
  expect(status).toBe(2);
  expect(stderr).toContain(`${scene}:2:11:`);
});
