// Without access to a volume's key, EC2 ends each instance while it is pending, and launches another.
import { type EC2Client, GetEbsDefaultKmsKeyIdCommand, GetEbsEncryptionByDefaultCommand } from "@aws-sdk/client-ec2";
import {
  DescribeKeyCommand,
  GetKeyPolicyCommand,
  type GrantListEntry,
  type KMSClient,
  paginateListGrants,
} from "@aws-sdk/client-kms";
import { messageOf } from "../../client/errors.ts";
import { SPOT_ROLES } from "../../deploy/spot-roles.ts";
import type { SpecDocument } from "../../files/documents.ts";
import { launchBlocks } from "../../files/user-data.ts";
import { isFields } from "../../spec/values.ts";
import { type Check, failed, ok, warning } from "./check.ts";
import { grantCommand, type KeyPermissions, keyAccess } from "./key-access.ts";

export interface KeyLookups {
  ec2: EC2Client;
  kms: KMSClient;
  region: string;
  callerArn: string;
}

const AWS_KEY = /(^|:)alias\/aws\/ebs$/;
const NEEDS_NO_GRANT = "is managed by AWS, and needs no grant";

function volumesIn(document: SpecDocument): Record<string, unknown>[] {
  return launchBlocks(document)
    .flatMap(([block]) => (isFields(block) ? [block.root_block_device, block.ebs_block_device].flat() : []))
    .filter(isFields);
}

function spotRoleArns(callerArn: string): string[] {
  const [, partition, , , account] = callerArn.split(":");
  return SPOT_ROLES.map(
    ({ name, service }) => `arn:${partition}:iam::${account}:role/aws-service-role/${service}/${name}`,
  );
}

async function permissionsOf(client: KMSClient, KeyId: string): Promise<KeyPermissions> {
  const grants: GrantListEntry[] = [];
  for await (const { Grants = [] } of paginateListGrants({ client }, { KeyId })) grants.push(...Grants);
  const { Policy = "{}" } = await client.send(new GetKeyPolicyCommand({ KeyId, PolicyName: "default" }));
  return { grants, policy: Policy };
}

/** `fault` is the verdict on a key that cannot be used. */
async function keyCheck(lookups: KeyLookups, check: string, id: string, fault: typeof failed): Promise<Check> {
  if (AWS_KEY.test(id)) return ok(check, NEEDS_NO_GRANT);
  const { kms, region, callerArn } = lookups;
  const roles = spotRoleArns(callerArn);
  // A grant cannot be made through an alias.
  let arn = /(^|:)alias\//.test(id) ? "KEY_ARN" : id;
  const commands = (grantees: readonly string[]): string =>
    grantees.map((role) => `\`${grantCommand(region, arn, role)}\``).join(" and ");
  try {
    const { KeyMetadata: key } = await kms.send(new DescribeKeyCommand({ KeyId: id }));
    if (key?.KeyManager === "AWS") return ok(check, NEEDS_NO_GRANT);
    arn = key?.Arn ?? arn;
    if (key?.KeyState !== "Enabled") return fault(check, `${arn} is ${key?.KeyState}. Enable it, or use another key.`);
    const permissions = await permissionsOf(kms, arn);
    const lacking = roles.filter((role) => keyAccess(permissions, role) !== "yes");
    if (lacking.length === 0) return ok(check, `${arn} lets both of Spot's roles use it; conditions were not judged`);
    return lacking.some((role) => keyAccess(permissions, role) === "no")
      ? fault(check, `Spot may not use it, so instances that need it end at launch. Run ${commands(lacking)}.`)
      : warning(check, `Its policy may let Spot use it, under conditions. If not, run ${commands(lacking)}.`);
  } catch (error) {
    if (error instanceof Error && error.name === "NotFoundException") {
      return fault(check, `There is no key ${id} in ${region}. Use a key of that region.`);
    }
    return warning(check, `It could not be checked (${messageOf(error)}). A customer key needs ${commands(roles)}.`);
  }
}

async function defaultKeyCheck(lookups: KeyLookups, askedFor: boolean): Promise<Check> {
  const check = "default EBS key";
  try {
    const { KmsKeyId } = await lookups.ec2.send(new GetEbsDefaultKmsKeyIdCommand({}));
    if (!KmsKeyId || AWS_KEY.test(KmsKeyId)) return ok(check, NEEDS_NO_GRANT);
    const { EbsEncryptionByDefault } = await lookups.ec2.send(new GetEbsEncryptionByDefaultCommand({}));
    return await keyCheck(lookups, check, KmsKeyId, EbsEncryptionByDefault || askedFor ? failed : warning);
  } catch (error) {
    return warning(
      check,
      `It could not be checked (${messageOf(error)}). A customer key needs a grant to Spot's roles.`,
    );
  }
}

export async function keyChecks(lookups: KeyLookups, documents: readonly SpecDocument[]): Promise<Check[]> {
  const volumes = documents.flatMap(volumesIn);
  const usesDefault = volumes.some(({ encrypted, kms_key_id }) => String(encrypted) === "true" && !kms_key_id);
  const checks = [await defaultKeyCheck(lookups, usesDefault)];
  for (const id of new Set(volumes.map(({ kms_key_id }) => kms_key_id))) {
    if (typeof id === "string" && id !== "") checks.push(await keyCheck(lookups, `KMS key ${id}`, id, failed));
  }
  return checks;
}
