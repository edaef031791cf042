import { GetInstanceProfileCommand, GetRoleCommand, type IAMClient, type Role } from "@aws-sdk/client-iam";
import { messageOf } from "../../client/errors.ts";
import { creationCommand, SPOT_ROLES } from "../../deploy/spot-roles.ts";
import type { SpecDocument } from "../../files/documents.ts";
import { launchBlocks } from "../../files/user-data.ts";
import { isFields } from "../../spec/values.ts";
import { type Check, failed, ok, warning } from "./check.ts";
import { matches, trusts } from "./policy.ts";

const FLEET_SERVICE = "spotfleet.amazonaws.com";

const lastPart = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);

/** Not being allowed to look says nothing about the role, so it is only a warning. */
async function lookUp<T>(check: string, find: Promise<T>, missing: Check, judge: (found: T) => Check): Promise<Check> {
  try {
    return judge(await find);
  } catch (error) {
    if (error instanceof Error && error.name.startsWith("NoSuchEntity")) return missing;
    return warning(check, `It could not be checked: ${messageOf(error)}`);
  }
}

async function getRole(iam: IAMClient, name: string): Promise<Role | undefined> {
  return (await iam.send(new GetRoleCommand({ RoleName: name }))).Role;
}

function passFault(arn: string, passRoles: readonly string[] | undefined): string[] {
  if (!passRoles || passRoles.some((pattern) => matches(pattern, arn))) return [];
  return [`The stack may not pass ${arn}: run \`spotkeeper deploy --pass-role ${[...passRoles, arn].join(",")}\`.`];
}

function verdict(check: string, faults: readonly string[], fine: string): Check {
  return faults.length > 0 ? failed(check, faults.join(" ")) : ok(check, fine);
}

function fleetRoleCheck(iam: IAMClient, arn: string, passRoles: readonly string[] | undefined): Promise<Check> {
  const check = `fleet role ${lastPart(arn)}`;
  const missing = `${arn} does not exist. Create it, trusting ${FLEET_SERVICE}, with AmazonEC2SpotFleetTaggingRole attached.`;
  return lookUp(check, getRole(iam, lastPart(arn)), failed(check, missing), (role) => {
    if (role?.Arn !== arn)
      return failed(check, `This account's role of that name is ${role?.Arn}. Correct iam_fleet_role.`);
    const trusted = trusts(role.AssumeRolePolicyDocument ?? "{}", FLEET_SERVICE);
    const trustFault = trusted ? [] : [`Its trust policy must allow sts:AssumeRole for ${FLEET_SERVICE}.`];
    const fine = `exists, trusts ${FLEET_SERVICE}${passRoles ? " and may be passed" : ""}`;
    return verdict(check, [...trustFault, ...passFault(arn, passRoles)], fine);
  });
}

function profileCheck(iam: IAMClient, name: string, passRoles: readonly string[] | undefined): Promise<Check> {
  const check = `instance profile ${name}`;
  const find = iam.send(new GetInstanceProfileCommand({ InstanceProfileName: name }));
  return lookUp(
    check,
    find,
    failed(check, "It does not exist. Create it, or correct the spec."),
    ({ InstanceProfile }) => {
      const faults = (InstanceProfile?.Roles ?? []).flatMap((role) => passFault(role.Arn ?? "", passRoles));
      return verdict(check, faults, passRoles ? "exists, and its role may be passed" : "exists");
    },
  );
}

function distinct(values: readonly unknown[]): string[] {
  return [...new Set(values.filter((value): value is string => typeof value === "string" && value !== ""))];
}

/** `passRoles` is undefined when the stack did not say which roles it may pass. */
export async function roleChecks(
  iam: IAMClient,
  documents: readonly SpecDocument[],
  passRoles: readonly string[] | undefined,
): Promise<Check[]> {
  const checks: Check[] = [];
  for (const role of SPOT_ROLES) {
    const { name } = role;
    const missing = `It does not exist, and fleets launch nothing without it. Run \`spotkeeper deploy\`, or \`${creationCommand(role)}\`.`;
    checks.push(await lookUp(name, getRole(iam, name), failed(name, missing), () => ok(name, "exists")));
  }
  for (const arn of distinct(documents.map(({ spec }) => spec.iam_fleet_role))) {
    checks.push(await fleetRoleCheck(iam, arn, passRoles));
  }
  const launches = documents
    .flatMap(launchBlocks)
    .map(([block]) => block)
    .filter(isFields);
  const profiles = distinct(launches.flatMap((each) => [each.iam_instance_profile, each.iam_instance_profile_arn]));
  for (const name of distinct(profiles.map(lastPart))) checks.push(await profileCheck(iam, name, passRoles));
  return checks;
}
