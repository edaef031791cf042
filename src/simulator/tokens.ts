// EC2 developer guide, "Ensuring idempotency in Amazon EC2 API requests".
import { createHash } from "node:crypto";
import { Ec2Error, invalidValue } from "./errors.ts";
import type { TokenRow } from "./rows.ts";
import { stableText } from "./values.ts";
import { isLive, type World } from "./world.ts";

type TokenAction =
  | "RequestSpotFleet"
  | "RequestSpotInstances"
  | "CreateLaunchTemplate"
  | "CreateLaunchTemplateVersion"
  | "ModifyLaunchTemplate";

function isRemembered(world: World, token: TokenRow): boolean {
  const { tokenLifetimeMs, tokenOutlivesCancel } = world.behaviour;
  const stands = (id: string): boolean => {
    const fleet = world.fleets.get(id);
    if (id.startsWith("sfr-")) return fleet !== undefined && (tokenOutlivesCancel || isLive(fleet));
    return !id.startsWith("sir-") || world.spotRequests.get(id) !== undefined;
  };
  const { createdAt, resourceIds } = token;
  if (!tokenOutlivesCancel && namesDeletedTemplate(world, resourceIds)) return false;
  return world.time - createdAt < tokenLifetimeMs && (resourceIds.length === 0 || resourceIds.some(stands));
}

/** A template's token holds its id. A version's holds its number, and then its template's id. */
function namesDeletedTemplate(world: World, resourceIds: readonly string[]): boolean {
  const id = resourceIds.at(-1);
  const deletedVersions = world.templates.get(id)?.deletedVersions ?? [];
  return world.deletedTemplates.get(id) !== undefined || deletedVersions.includes(Number(resourceIds[0]));
}

export function forgetToken(world: World, action: TokenAction, token: string | undefined): void {
  const row = world.tokens.get(token && `${action}/${token}`);
  if (row && !isRemembered(world, row)) world.tokens.delete(row.id);
}

/** Runs `create` unless this token already has, and returns the ids it made. */
export function once(
  world: World,
  action: TokenAction,
  parameters: { ClientToken?: string },
  create: () => string[],
): readonly string[] {
  const token = parameters.ClientToken;
  if (!token) return create();
  const maxLength = action.includes("LaunchTemplate") ? 128 : 64;
  if (token.length > maxLength || !/^[\x20-\x7e]+$/.test(token)) {
    throw invalidValue(`A client token has at most ${maxLength} ASCII characters.`);
  }
  forgetToken(world, action, token);
  const id = `${action}/${token}`;
  const fingerprint = createHash("sha256")
    .update(stableText(parameters, world.behaviour.tokenMindsListOrder))
    .digest("hex");
  const earlier = world.tokens.get(id);
  if (earlier && earlier.fingerprint !== fingerprint) {
    throw new Ec2Error("IdempotentParameterMismatch", `The client token '${token}' was used with other parameters.`);
  }
  if (earlier?.resourceIds.length) return earlier.resourceIds;

  const unused = { id, createdAt: world.time, fingerprint, resourceIds: [] };
  if (!earlier && world.behaviour.refusalUsesToken) world.tokens.insert(unused);
  const resourceIds = create();
  world.tokens.update(world.tokens.get(id) ?? world.tokens.insert(unused), { resourceIds });
  return resourceIds;
}
