// Fetches the scripts that an answer gave only as hashes, for a file that must stand without the stack.
import type { Export, Resource } from "../api/model.ts";
import { hasStatus, messageOf } from "../client/errors.ts";
import { keyOf } from "../client/waiting.ts";
import { inlineUserData, type Spec, userDataHashes } from "../spec/index.ts";
import type { Context } from "./context.ts";
import { CliError } from "./errors.ts";

const NOT_ALLOWED = "this stack hides user data, and you may not call its user-data route";

/** Where they cannot be had the hashes stay, with a warning. Such a file still applies, for as long as the name exists. */
export async function withScripts({ client, terminal }: Context, resource: Resource): Promise<Resource> {
  try {
    const scripts = await client.of(resource.kind).userData(resource.name, userDataHashes(resource.spec as Spec));
    const userData = Object.fromEntries(scripts.map(({ sha256, user_data_base64 }) => [sha256, user_data_base64]));
    return { ...resource, spec: inlineUserData(resource.spec, userData) };
  } catch (error) {
    const why = hasStatus(error, 403) ? `${NOT_ALLOWED}.` : messageOf(error);
    terminal.warn(
      `The scripts of ${keyOf(resource)} are given as user_data_sha256: ${why} Applying this keeps them, but it cannot make the resource anew.`,
    );
    return resource;
  }
}

/** Terraform would launch something else without them, so this refuses rather than leave one out. */
export async function exportWithScripts({ client }: Context, exported: Export): Promise<Export> {
  const given = new Set(exported.user_data.map(({ sha256 }) => sha256));
  const hidden = userDataHashes(exported.spec as Spec).filter((hash) => !given.has(hash));
  try {
    const scripts = await client.of(exported.kind).userData(exported.name, hidden);
    return { ...exported, user_data: [...exported.user_data, ...scripts] };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw new CliError(`An export holds its scripts, but ${NOT_ALLOWED}. Ask someone who may apply specs.`);
  }
}
