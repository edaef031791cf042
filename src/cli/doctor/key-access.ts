// Whether a role can use a KMS key for EBS volumes, judged from the key's grants and policy.
import type { GrantListEntry } from "@aws-sdk/client-kms";
import { keyPolicyAllows } from "./policy.ts";

/** The grant that the EC2 guide gives to Spot's service-linked roles. */
const OPERATIONS = [
  "Decrypt",
  "Encrypt",
  "GenerateDataKey",
  "GenerateDataKeyWithoutPlaintext",
  "CreateGrant",
  "DescribeKey",
  "ReEncryptFrom",
  "ReEncryptTo",
] as const;

export interface KeyPermissions {
  grants: readonly GrantListEntry[];
  policy: string;
}

/** `maybe`: the policy is open to everyone, which in practice means to whoever meets its conditions. */
export function keyAccess({ grants, policy }: KeyPermissions, roleArn: string): "yes" | "maybe" | "no" {
  const granted = grants.flatMap((grant) => (grant.GranteePrincipal === roleArn ? (grant.Operations ?? []) : []));
  const allowedTo = (principals: readonly string[]): boolean =>
    OPERATIONS.every((each) => granted.includes(each) || keyPolicyAllows(policy, principals, `kms:${each}`));
  if (allowedTo([roleArn])) return "yes";
  return allowedTo([roleArn, "*"]) ? "maybe" : "no";
}

export function grantCommand(region: string, keyArn: string, roleArn: string): string {
  return `aws kms create-grant --region ${region} --key-id ${keyArn} --grantee-principal ${roleArn} --operations ${OPERATIONS.join(" ")}`;
}
