import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Spotkeeper } from "../../src/client/index.ts";
import { proxyFor } from "../../src/client/proxy.ts";
import { cli } from "../cli/cli.ts";
import { isolateAwsSettings } from "./aws-settings.ts";
import { mockAws, mockProxy, useProfiles } from "./mock-aws.ts";

beforeEach(isolateAwsSettings);
afterEach(() => vi.unstubAllEnvs());

const PROXY = "http://proxy.invalid:3128/";

test.each([
  { url: "https://a.aws.invalid", env: {}, want: PROXY },
  { url: "https://a.aws.invalid", env: { HTTPS_PROXY: "proxy.invalid:3128" }, want: PROXY },
  { url: "https://a.aws.invalid", env: { HTTPS_PROXY: "", HTTP_PROXY: PROXY }, want: undefined },
  { url: "https://a.aws.invalid", env: { NO_PROXY: "x, .aws.invalid" }, want: undefined },
  { url: "https://a.aws.invalid", env: { no_proxy: "aws.invalid" }, want: undefined },
  { url: "https://a.laws.invalid", env: { NO_PROXY: "aws.invalid" }, want: PROXY },
  { url: "https://a.aws.invalid", env: { NO_PROXY: "*" }, want: undefined },
  { url: "https://127.0.0.1:4590", env: {}, want: undefined },
  { url: "http://localhost", env: { HTTP_PROXY: PROXY }, want: undefined },
  { url: "https://[::1]", env: {}, want: undefined },
])("$url with $env goes through $want", ({ url, env, want }) => {
  for (const [name, value] of Object.entries({ HTTPS_PROXY: PROXY, ...env })) vi.stubEnv(name, value);
  expect(proxyFor(new URL(url))?.href).toBe(want);
});

test("a proxy of another kind is refused, without showing its password", () => {
  vi.stubEnv("HTTPS_PROXY", "socks5://me:secret@proxy.invalid");
  expect(() => proxyFor(new URL("https://aws.invalid"))).toThrow(/^(?!.*secret).*Set HTTPS_PROXY/);
});

test("the API is reached through the proxy, and its demand for a login is explained", async () => {
  const proxy = await mockProxy();
  vi.stubEnv("HTTPS_PROXY", proxy.url);
  await expect(new Spotkeeper({ endpoint: "https://api.invalid" }).status()).rejects.toThrow("proxy wants a login");
  expect(proxy.tunnels).toEqual(["api.invalid:443"]);
});

test("every call of doctor's goes through the proxy, that for the credentials included", async () => {
  const aws = await mockAws();
  useProfiles();
  vi.stubEnv("AWS_PROFILE", "mfa");
  vi.stubEnv("HTTP_PROXY", (await mockProxy(aws.url)).url);
  vi.stubEnv("AWS_ENDPOINT_URL", "http://aws.invalid");
  await cli(["doctor"], { terminal: true, stdin: "123456\n" });
  expect(new Set(aws.calls.map(({ action }) => action))).toEqual(
    new Set([
      "AssumeRole",
      "GetCallerIdentity",
      "DescribeStacks",
      "account-settings",
      "GetRole",
      "GetEbsDefaultKmsKeyId",
    ]),
  );
});
