import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connectAccount } from "../../src/deploy/account.ts";
import { environmentFor } from "../../src/deploy/environment.ts";
import { cli } from "../cli/cli.ts";
import { isolateAwsSettings } from "../client/aws-settings.ts";
import { ACCOUNT, mockAws, mockProxy, useProfiles, xml, xmlError } from "../client/mock-aws.ts";

beforeEach(isolateAwsSettings);
afterEach(() => vi.unstubAllEnvs());

function setEnv(env: Record<string, string | undefined>) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

const ownKeys = { AWS_ACCESS_KEY_ID: "own", AWS_SECRET_ACCESS_KEY: "local" };

test.each([
  { env: {}, key: "default", region: "us-east-1" },
  { env: { AWS_DEFAULT_PROFILE: "other", AWS_REGION: undefined }, key: "other", region: "eu-west-2" },
  { env: { AWS_DEFAULT_PROFILE: "other", AWS_PROFILE: "live" }, key: "live", region: "us-east-1" },
  { env: { AWS_DEFAULT_PROFILE: "other", ...ownKeys }, key: "own", region: "us-east-1" },
])("with $env the account is read, and handed on, with the keys $key", async ({ env, key, region }) => {
  const aws = await mockAws();
  useProfiles();
  setEnv(env);
  expect(await connectAccount(undefined)).toMatchObject({
    id: ACCOUNT,
    region,
    access: { keys: { accessKeyId: key } },
  });
  expect(aws.calls).toMatchObject([{ key }]);
});

test("osls inherits neither a stale token nor a proxy for loopback", async () => {
  await mockAws();
  const { url } = await mockProxy();
  setEnv({ AWS_LIVE_SESSION_TOKEN: "stale", proxy: url, HTTP_PROXY: url, https_proxy: url });
  const values = Object.values(environmentFor(process.env, (await connectAccount(undefined)).access));
  expect(values.filter((value) => value === "stale" || value?.startsWith(url))).toEqual([]);
});

test("the real osls signs with the keys that were resolved, through the proxy, whatever else is set", async () => {
  let lookups = 0;
  const aws = await mockAws({
    // Ours is the first. Refusing the others ends the deployment.
    DescribeStacks: () => (lookups++ === 0 ? xmlError("ValidationError", "does not exist") : xmlError("AccessDenied")),
    GetRole: () => xmlError("NoSuchEntity"),
    CreateServiceLinkedRole: () => xml("CreateServiceLinkedRole", ""),
  });
  useProfiles();
  setEnv({ AWS_PROFILE: "mfa", AWS_DEFAULT_PROFILE: "other", AWS_LIVE_PROFILE: "live" });
  setEnv({ HTTP_PROXY: (await mockProxy(aws.url)).url, AWS_ENDPOINT_URL: "http://aws.invalid" });
  const { stderr } = await cli(["deploy"], { terminal: true, stdin: "123456\n" });

  expect(stderr).toContain(`in the account ${ACCOUNT}`);
  expect(lookups, stderr).toBeGreaterThan(1);
  expect(aws.calls.filter(({ key }) => key !== "assumed")).toMatchObject([{ action: "AssumeRole" }]);
  const services = aws.sent("CreateServiceLinkedRole").map(({ input }) => input.AWSServiceName);
  expect(services.sort()).toEqual(["spot.amazonaws.com", "spotfleet.amazonaws.com"]);
});

const taken = xmlError("InvalidInput", "Service role name AWSServiceRoleForEC2Spot has been taken in this account");
const denied = xmlError("AccessDenied");
const missing = xmlError("NoSuchEntity");

test.each([
  { when: "are missing", get: missing, create: xml("CreateServiceLinkedRole", ""), note: /^Created/ },
  { when: "exist, and may not be created", get: xml("GetRole", ""), create: denied, note: undefined },
  { when: "exist, and may not be read", get: denied, create: taken, note: undefined },
  { when: "are missing, and may not be created", get: missing, create: denied, note: /is missing.*aws iam create-/ },
  { when: "may be neither read nor created", get: denied, create: denied, note: /not be looked up.*aws iam create-/ },
])("when Spot's roles $when, the note is $note", async ({ get, create, note }) => {
  await mockAws({ GetRole: () => get, CreateServiceLinkedRole: () => create });
  const notes = await (await connectAccount(undefined)).ensureSpotRoles();
  expect(notes).toEqual(note ? [expect.stringMatching(note), expect.stringMatching(note)] : []);
});
