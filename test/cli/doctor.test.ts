import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { GetInstanceProfileCommand, GetRoleCommand, IAMClient } from "@aws-sdk/client-iam";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { mockClient } from "aws-sdk-client-mock";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Check } from "../../src/cli/doctor/check.ts";
import { isolateAwsSettings } from "../client/aws-settings.ts";
import { mockAws } from "../client/mock-aws.ts";
import { mockServer } from "../client/mock-server.ts";
import { fleetYaml } from "../files/workspace.ts";
import { cli } from "./cli.ts";

const ROLES = "arn:aws:iam::111122223333:role";
const sts = mockClient(STSClient);
const iam = mockClient(IAMClient);
const cloudFormation = mockClient(CloudFormationClient);
let apiUrl: string;
let lastScan: number;

const refusal = (name: string) => Object.assign(new Error(name), { name });

function deployWith(PassRoles: string) {
  const outputs = Object.entries({ ApiUrl: apiUrl, PassRoles, ScanInterval: "1 minute" });
  const Outputs = outputs.map(([OutputKey, OutputValue]) => ({ OutputKey, OutputValue }));
  cloudFormation.on(DescribeStacksCommand).resolves({ Stacks: [{ StackStatus: "UPDATE_COMPLETE", Outputs } as never] });
}

function fleetRole({ Arn = `${ROLES}/fleet`, Service = "spotfleet.amazonaws.com", Effect = "Allow" } = {}) {
  const policy = JSON.stringify({ Statement: [{ Effect, Action: "sts:AssumeRole", Principal: { Service } }] });
  iam
    .on(GetRoleCommand, { RoleName: "fleet" })
    .resolves({ Role: { Arn, AssumeRolePolicyDocument: encodeURIComponent(policy) } as never });
}

beforeEach(async () => {
  isolateAwsSettings();
  await mockAws();
  for (const mock of [sts, iam, cloudFormation]) mock.reset();
  lastScan = Date.now();
  apiUrl = (await mockServer(() => ({ body: { last_scan_at: new Date(lastScan), orphans: [] } }))).url;
  sts.on(GetCallerIdentityCommand).resolves({ Arn: `${ROLES}/operator` });
  iam.on(GetRoleCommand).resolves({});
  iam.on(GetInstanceProfileCommand).resolves({ InstanceProfile: { Roles: [{ Arn: `${ROLES}/app-web` }] } as never });
  fleetRole();
  deployWith(`${ROLES}/fleet,${ROLES}/app-*`);
});
afterEach(() => vi.unstubAllEnvs());

async function doctor(...more: string[]) {
  const { code, json } = await cli(["doctor", "-", "--json", ...more], {
    stdin: fleetYaml({ more: "      iam_instance_profile: web" }),
  });
  const checks: Check[] = json();
  return { code, checks, findings: checks.filter(({ status }) => status === "failed" || status === "warning") };
}

test("the instance profile of a template that spotkeeper owns is checked", async () => {
  const { json } = await cli(["doctor", "examples/owned-template.yaml", "--json"]);
  expect(json().map(({ check }: Check) => check)).toContain("instance profile web");
});

test("a sound account passes every check", async () => {
  const { code, checks, findings } = await doctor();
  expect([code, findings]).toEqual([0, []]);
  expect(checks.map(({ check }) => check)).toEqual(
    expect.arrayContaining([
      "credentials",
      "stack",
      "API",
      "AWSServiceRoleForEC2Spot",
      "fleet role fleet",
      "instance profile web",
    ]),
  );
});

test.each<[check: string, says: string, breakIt: () => unknown]>([
  ["region", "Set AWS_REGION", () => vi.stubEnv("AWS_REGION", undefined)],
  ["credentials", "aws sso login", () => vi.stubEnv("AWS_ACCESS_KEY_ID", undefined)],
  ["credentials", "Renew them", () => sts.on(GetCallerIdentityCommand).rejects(refusal("ExpiredToken"))],
  ["stack", "spotkeeper deploy", () => cloudFormation.on(DescribeStacksCommand).rejects("Stack does not exist")],
  ["last scan", "60 minutes ago", () => (lastScan -= 3_600_000)],
  ["PassRoles", "--pass-role", () => deployWith("none")],
  [
    "fleet role fleet",
    "does not exist",
    () => iam.on(GetRoleCommand, { RoleName: "fleet" }).rejects(refusal("NoSuchEntityException")),
  ],
  ["fleet role fleet", "trust policy", () => fleetRole({ Service: "ec2.amazonaws.com" })],
  ["fleet role fleet", "trust policy", () => fleetRole({ Effect: "Deny" })],
  ["fleet role fleet", "Correct iam_fleet_role", () => fleetRole({ Arn: `${ROLES}/path/fleet` })],
  ["fleet role fleet", `--pass-role ${ROLES}/app-*,${ROLES}/fleet`, () => deployWith(`${ROLES}/app-*`)],
  ["instance profile web", "may not pass", () => deployWith(`${ROLES}/fleet`)],
])("%s fails and says %j", async (check, says, breakIt) => {
  breakIt();
  const { code, findings } = await doctor();
  expect([code, findings[0]]).toEqual([1, { check, status: "failed", message: expect.stringContaining(says) }]);
});

test("a service-linked role that may not be read is only a warning", async () => {
  iam.on(GetRoleCommand, { RoleName: "AWSServiceRoleForEC2SpotFleet" }).rejects(refusal("AccessDenied"));
  const { code, findings } = await doctor();
  expect([code, findings]).toMatchObject([
    0,
    [{ status: "warning", message: expect.stringContaining("could not be checked") }],
  ]);
});

test("a local endpoint is checked without calling AWS", async () => {
  const { code, checks } = await doctor("--endpoint", apiUrl);
  expect([code, checks.find(({ check }) => check === "API")?.status]).toEqual([0, "ok"]);
  expect([sts, iam, cloudFormation].flatMap((mock) => mock.calls())).toEqual([]);
});
