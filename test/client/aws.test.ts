import { createHash, createHmac } from "node:crypto";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { regionIn } from "../../src/client/aws-account.ts";
import { httpTransport, isLoopback, parseEndpoint } from "../../src/client/http.ts";
import { Spotkeeper } from "../../src/client/index.ts";
import { createSigner } from "../../src/client/signing.ts";
import { isolateAwsSettings } from "./aws-settings.ts";
import { mockServer, type Seen } from "./mock-server.ts";

beforeEach(isolateAwsSettings);
afterEach(() => vi.unstubAllEnvs());

/** Signature Version 4 worked out from what arrived, as the service would. */
function expectedSignature({ method, url, headers, body }: Seen, secret: string, scope: string, names: string) {
  const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
  const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  const [path, query = ""] = url.split("?");
  const signedHeaders = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, query.split("&").sort().join("&"), signedHeaders.join(""), names, sha256(body)];
  const key = scope.split("/").reduce<string | Buffer>(hmac, `AWS4${secret}`);
  return hmac(
    key,
    ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical.join("\n"))].join("\n"),
  ).toString("hex");
}

test("a signature covers the stage, the query, the precondition and the body that arrive", async () => {
  vi.stubEnv("AWS_SESSION_TOKEN", "token");
  const { url, seen } = await mockServer(() => ({}));
  const base = new URL(`${url}/live/`);
  const transport = await httpTransport(base, { sign: await createSigner(base, { region: "eu-west-1" }) });
  await transport({
    method: "PUT",
    path: "/fleets/web?next=a%2Bb%3D&limit=1",
    headers: { "If-Match": '"3"' },
    body: '{"é":1}',
  });

  const request = seen[0] as Seen;
  const [, scope = "", names = "", signature] =
    /Credential=local\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(request.headers.authorization ?? "") ?? [];
  expect(request.url).toBe("/live/fleets/web?next=a%2Bb%3D&limit=1");
  expect(scope).toMatch(/^\d{8}\/eu-west-1\/execute-api\/aws4_request$/);
  expect(names.split(";")).toEqual(expect.arrayContaining(["host", "if-match", "x-amz-security-token"]));
  expect(signature).toBe(expectedSignature(request, "local", scope, names));
});

test("an API Gateway address names its region", () => {
  expect(regionIn(new URL("https://abc.execute-api.ap-south-1.amazonaws.com"))).toBe("ap-south-1");
});

test("only loopback addresses go unsigned", () => {
  const hosts = ["127.0.0.1:1", "localhost", "[::1]", "localhost.example.com", "127.0.0.1.example.com"];
  expect(hosts.map((host) => isLoopback(new URL(`https://${host}`)))).toEqual([true, true, true, false, false]);
});

test.each(["", "127.0.0.1:4590", "localhost:4590", "http://example.com", "https://user:secret@example.com"])(
  "the endpoint %j is refused",
  (endpoint) => expect(() => parseEndpoint(endpoint)).toThrow(/plain URL|Use https/),
);

const stackXml = (outputs: string) =>
  `<DescribeStacksResponse><DescribeStacksResult><Stacks><member><StackStatus>CREATE_IN_PROGRESS</StackStatus><Outputs>${outputs}</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>`;
const errorXml = (code: string, message: string) =>
  `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`;

test("without an endpoint, the stack is looked up once and its API is used", async () => {
  const api = await mockServer(() => ({ body: { orphans: [] } }));
  const output = `<member><OutputKey>ApiUrl</OutputKey><OutputValue>${api.url}</OutputValue></member>`;
  const cloudFormation = await mockServer(() => ({ body: stackXml(output) }));
  vi.stubEnv("AWS_ENDPOINT_URL", cloudFormation.url);
  const client = new Spotkeeper();
  await Promise.all([client.status(), client.status()]);
  expect(cloudFormation.seen.map(({ body }) => new URLSearchParams(body).get("StackName"))).toEqual(["spotkeeper"]);
  expect(api.seen).toHaveLength(2);
});

test.each([
  { unset: ["AWS_REGION"], reply: {}, missing: "region", says: "Set AWS_REGION" },
  { unset: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], reply: {}, missing: "credentials", says: "aws sso login" },
  {
    unset: [],
    reply: { status: 400, body: errorXml("ValidationError", "Stack with id spotkeeper does not exist") },
    missing: "stack",
    says: "spotkeeper deploy",
  },
  {
    unset: [],
    reply: { status: 403, body: errorXml("AccessDenied", "No") },
    missing: "stack",
    says: "cloudformation:DescribeStacks",
  },
  { unset: [], reply: { body: stackXml("") }, missing: "stack", says: "CREATE_IN_PROGRESS" },
])("a missing $missing is explained with $says", async ({ unset, reply, missing, says }) => {
  vi.stubEnv("AWS_ENDPOINT_URL", (await mockServer(() => reply)).url);
  for (const name of unset) vi.stubEnv(name, undefined);
  await expect(new Spotkeeper().status()).rejects.toMatchObject({ missing, message: expect.stringContaining(says) });
});
