import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Check } from "../../src/cli/doctor/check.ts";
import { isolateAwsSettings } from "../client/aws-settings.ts";
import { ACCOUNT, type Answers, jsonError, mockAws, xmlError } from "../client/mock-aws.ts";
import { fleetYaml } from "../files/workspace.ts";
import { cli } from "./cli.ts";

beforeEach(isolateAwsSettings);
afterEach(() => vi.unstubAllEnvs());

const KEY = `arn:aws:kms:us-east-1:${ACCOUNT}:key/1234`;
const LINKED = `arn:aws:iam::${ACCOUNT}:role/aws-service-role`;
const FLEET_ROLE = `${LINKED}/spotfleet.amazonaws.com/AWSServiceRoleForEC2SpotFleet`;
const SPOT_ROLE = `${LINKED}/spot.amazonaws.com/AWSServiceRoleForEC2Spot`;
const OPERATIONS =
  "Decrypt Encrypt GenerateDataKey GenerateDataKeyWithoutPlaintext CreateGrant DescribeKey ReEncryptFrom ReEncryptTo";
const command = (role: string) =>
  `\`aws kms create-grant --region us-east-1 --key-id ${KEY} --grantee-principal ${role} --operations ${OPERATIONS}\``;

const key = (more: object = {}): Answers => ({
  DescribeKey: () => ({ body: { KeyMetadata: { Arn: KEY, KeyManager: "CUSTOMER", KeyState: "Enabled", ...more } } }),
});
const policy = (AWS: string | string[]): Answers => ({
  GetKeyPolicy: () => ({
    body: { Policy: JSON.stringify({ Statement: [{ Effect: "Allow", Action: "kms:*", Principal: { AWS } }] }) },
  }),
});
/** One grant a page. */
const grants = (roles: string[], operations = OPERATIONS): Answers => ({
  ListGrants: ({ Marker = "0" }) => ({
    body: {
      Grants: [{ GranteePrincipal: roles[Number(Marker)], Operations: operations.split(" ") }],
      NextMarker: Number(Marker) + 1 < roles.length ? `${Number(Marker) + 1}` : undefined,
    },
  }),
});

async function doctor(name: string, answers: Answers, volume = "volume_size: 8") {
  await mockAws({ ...key(), ...policy(`arn:aws:iam::${ACCOUNT}:root`), ...grants([]), ...answers });
  const stdin = fleetYaml({ more: `      root_block_device: { ${volume} }` });
  const checks: Check[] = (await cli(["doctor", "-", "--json"], { stdin })).json();
  return checks.find(({ check }) => check === name);
}

test.each<[when: string, answers: Answers, status: string, says: string]>([
  ["no grant", {}, "failed", `Run ${command(FLEET_ROLE)} and ${command(SPOT_ROLE)}.`],
  ["one grant", grants([FLEET_ROLE]), "failed", `Run ${command(SPOT_ROLE)}.`],
  ["grants that are too narrow", grants([FLEET_ROLE, SPOT_ROLE], "Decrypt"), "failed", "create-grant"],
  ["both grants", grants([FLEET_ROLE, SPOT_ROLE]), "ok", KEY],
  ["a policy that names the roles", policy([FLEET_ROLE, SPOT_ROLE]), "ok", KEY],
  ["a policy for everyone", policy("*"), "warning", "under conditions"],
  ["AWS as its manager", key({ KeyManager: "AWS" }), "ok", "no grant"],
  ["its use disabled", key({ KeyState: "Disabled" }), "failed", "Enable it"],
  ["a wrong name", { DescribeKey: () => jsonError("NotFoundException") }, "failed", "no key alias/disks"],
  ["hidden grants", { ListGrants: () => jsonError("AccessDeniedException") }, "warning", command(SPOT_ROLE)],
])("a spec's key with %s", async (_, answers, status, says) => {
  const check = await doctor("KMS key alias/disks", answers, "encrypted: true, kms_key_id: alias/disks");
  expect(check).toMatchObject({ status, message: expect.stringContaining(says) });
});

test.each([
  { byDefault: true, volume: undefined, status: "failed" },
  { byDefault: false, volume: "encrypted: true", status: "failed" },
  { byDefault: false, volume: undefined, status: "warning" },
])("a default key with no grant is $status with $volume and encryption by default $byDefault", async (row) => {
  const answers: Answers = {
    GetEbsDefaultKmsKeyId: () => ({ body: `<R><kmsKeyId>${KEY}</kmsKeyId></R>` }),
    GetEbsEncryptionByDefault: () => ({
      body: `<R><ebsEncryptionByDefault>${row.byDefault}</ebsEncryptionByDefault></R>`,
    }),
  };
  const check = await doctor("default EBS key", answers, row.volume);
  expect(check).toMatchObject({ status: row.status, message: expect.stringContaining(command(SPOT_ROLE)) });
});

test.each([
  { limit: 1000, unreserved: 1000, status: "ok", says: "1000 at once" },
  { limit: 10, unreserved: 10, status: "warning", says: "10 at once, so" },
  { limit: 1000, unreserved: 50, status: "warning", says: "50 are unreserved" },
  { limit: 0, unreserved: 0, status: "failed", says: "request-service-quota-increase" },
])("$unreserved of $limit Lambdas is $status", async ({ limit, unreserved, status, says }) => {
  const AccountLimit = { ConcurrentExecutions: limit, UnreservedConcurrentExecutions: unreserved };
  const check = await doctor("Lambda concurrency", { "account-settings": () => ({ body: { AccountLimit } }) });
  expect(check).toMatchObject({ status, message: expect.stringContaining(says) });
});

test.each(["AWSServiceRoleForEC2Spot", "AWSServiceRoleForEC2SpotFleet"])("a missing %s fails", async (name) => {
  const check = await doctor(name, { GetRole: () => xmlError("NoSuchEntity") });
  expect(check).toMatchObject({ status: "failed", message: expect.stringContaining("create-service-linked-role") });
});
