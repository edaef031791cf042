import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { isolateAwsSettings } from "../client/aws-settings.ts";
import { DEVICE, mockAws, useProfiles, xml } from "../client/mock-aws.ts";
import { mockServer } from "../client/mock-server.ts";
import { cli } from "./cli.ts";

beforeEach(isolateAwsSettings);
afterEach(() => vi.unstubAllEnvs());

async function account() {
  const api = await mockServer(() => ({ body: { items: [], next: null, orphans: [], last_scan_at: null } }));
  const output = `<member><OutputKey>ApiUrl</OutputKey><OutputValue>${api.url}</OutputValue></member>`;
  useProfiles();
  vi.stubEnv("AWS_PROFILE", "mfa");
  return mockAws({
    DescribeStacks: () => xml("DescribeStacks", `<Stacks><member><Outputs>${output}</Outputs></member></Stacks>`),
  });
}

test.each(["list", "doctor"])("%s asks for the code once, and goes on as the role", async (command) => {
  const aws = await account();
  const { stderr } = await cli([command], { terminal: true, stdin: "123 456\n" });
  expect(stderr.split(`MFA code for ${DEVICE}:`)).toHaveLength(2);
  expect(aws.sent("AssumeRole")).toMatchObject([{ input: { SerialNumber: DEVICE, TokenCode: "123456" } }]);
  expect(aws.sent("DescribeStacks")).toMatchObject([{ key: "assumed" }]);
});

test.each([
  { terminal: false, stdin: "", says: "no terminal to ask on", tries: 0 },
  { terminal: true, stdin: "", says: "six digits", tries: 0 },
  { terminal: true, stdin: "654321\n", says: "with the next code", tries: 1 },
])("without a good code it says $says", async ({ says, tries, ...options }) => {
  const aws = await account();
  const { code, stderr } = await cli(["list"], options);
  expect([code, stderr, aws.calls.length]).toEqual([1, expect.stringContaining(says), tries]);
  expect(stderr).not.toContain("No AWS credentials");
});
