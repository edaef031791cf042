import { CreateServiceLinkedRoleCommand, GetRoleCommand, type IAMClient } from "@aws-sdk/client-iam";
import { messageOf } from "../client/errors.ts";

export interface SpotRole {
  name: string;
  service: string;
}

/** EC2 launches as these service-linked roles. The console makes them; a request through the API may not. */
export const SPOT_ROLES: readonly SpotRole[] = [
  { name: "AWSServiceRoleForEC2SpotFleet", service: "spotfleet.amazonaws.com" },
  { name: "AWSServiceRoleForEC2Spot", service: "spot.amazonaws.com" },
];

export function creationCommand({ service }: SpotRole): string {
  return `aws iam create-service-linked-role --aws-service-name ${service}`;
}

/** Returns what the operator should be told. */
async function ensureRole(iam: IAMClient, role: SpotRole): Promise<string[]> {
  // Someone who may not create the role can often still see that it is there.
  const [lookup] = await Promise.allSettled([iam.send(new GetRoleCommand({ RoleName: role.name }))]);
  if (lookup.status === "fulfilled") return [];
  try {
    await iam.send(new CreateServiceLinkedRoleCommand({ AWSServiceName: role.service }));
    return [`Created the service-linked role ${role.name}.`];
  } catch (error) {
    // IAM has no code of its own for this: it is an InvalidInput.
    if (/has been taken/.test(messageOf(error))) return [];
    const missing = lookup.reason instanceof Error && lookup.reason.name.startsWith("NoSuchEntity");
    const state = missing ? "is missing" : `could not be looked up (${messageOf(lookup.reason)})`;
    return [
      `The service-linked role ${role.name} ${state}, and could not be created (${messageOf(error)}). Fleets launch nothing without it. Have someone with iam:CreateServiceLinkedRole run \`${creationCommand(role)}\`.`,
    ];
  }
}

/** A failure is a note and not an error, so that it cannot hold up the upgrade of a stack that works. */
export async function ensureSpotRoles(iam: IAMClient): Promise<string[]> {
  return (await Promise.all(SPOT_ROLES.map((role) => ensureRole(iam, role)))).flat();
}
