// What the commands that change a resource share.

import { newResource, type Origin } from "../core/commands.ts";
import { releaseAdvice } from "../core/pause.ts";
import { digest } from "../lib/digest.ts";
import { imageDigestsIn, withImages, withoutImages } from "../lib/etag.ts";
import type { Identity, Ref, Resource } from "../model/resource.ts";
import { describeError } from "../runtime/log.ts";
import type { Images, Spec } from "../spec/index.ts";
import { purgeUnlessCreated } from "../store/purge.ts";
import { readRecord, saveRecord, untilWritten } from "../store/records.ts";
import { leased, withdrawn } from "../workflow/lease.ts";
import { ensureRunning, type StartingPorts } from "../workflow/start.ts";
import type { CorePorts } from "../workflow/world.ts";
import type { Proposal } from "./proposal.ts";
import { notFound, Refusal } from "./refusal.ts";

export type CommandPorts = StartingPorts & CorePorts;

export interface Command extends Ref {
  /** Who asks. */
  caller: string;
  ifMatch?: string;
  ifNoneMatch?: string;
}

/** Changes with each submission and not with the status, so that a guarded PUT fails only for another's edit. */
export function etagOf({ uid, desired, deleting }: Resource): string {
  return `"${uid.slice(0, 12)}-${desired.generation}${deleting ? "-deleting" : ""}"`;
}

function digestOf(images: Images): string {
  return digest([...images].sort()).slice(0, 12);
}

/** A plan's ETag stands for its images too, so that sending the same spec again cannot submit others. */
export function etagWithImages(etag: string | null, images: Images): string | null {
  return etag && images.size > 0 ? withImages(etag, digestOf(images)) : etag;
}

export function checkImages({ ifMatch = "" }: Command, images: Images): void {
  const planned = imageDigestsIn(ifMatch);
  if (planned.length === 0 || images.size === 0 || planned.includes(digestOf(images))) return;
  throw new Refusal("stale", "An SSM parameter has moved since the plan. Plan again, or send the plan's `images`.");
}

export function checkPreconditions({ kind, name, ifMatch, ifNoneMatch }: Command, record: Resource | undefined): void {
  const matches = (header: string): boolean =>
    record !== undefined &&
    withoutImages(header)
      .split(",")
      .some((tag) => ["*", etagOf(record).slice(1, -1)].includes(tag.trim().replace(/^(W\/)?"|"$/g, "")));
  if ((ifMatch !== undefined && !matches(ifMatch)) || (ifNoneMatch !== undefined && matches(ifNoneMatch))) {
    throw new Refusal("stale", `The ${kind} ${name} has changed since you read it. Read or plan it again, then retry.`);
  }
}

/** Saves the edit with a lease on it, and starts the workflow. Undefined if the record has changed since it was read. */
export async function saveAndStart(
  ports: StartingPorts,
  old: Resource | undefined,
  edited: Resource,
): Promise<Resource | undefined> {
  if (edited.releasing) throw new Refusal("conflict", `${edited.name} is being released. ${releaseAdvice(edited)}`);
  const saved = await saveRecord(ports, old, leased(withdrawn(edited), "urgent", ports.randomId(), ports.now()));
  if (!saved) return undefined;
  try {
    await ensureRunning(ports, saved);
  } catch (error) {
    // The command is stored, so it is accepted. The next scan starts the work.
    const { kind, name, desired, lease } = saved;
    const fields = { kind, name, generation: desired.generation, execution: lease?.execution };
    ports.log.error("Could not start the workflow", { ...fields, error: describeError(error) });
  }
  return saved;
}

/** Undefined if the name has been taken meanwhile. */
export function createResource(
  ports: StartingPorts,
  identity: Identity,
  { spec, userData }: Proposal,
  origin: Pick<Origin, "by" | "cause">,
  edit: (resource: Resource) => Resource,
): Promise<Resource | undefined> {
  return purgeUnlessCreated(ports, identity, userData, async () => {
    const hash = await ports.documents.putSpec(identity, spec, userData);
    return saveAndStart(ports, undefined, edit(newResource(identity, hash, { ...origin, at: ports.now() })));
  });
}

/** Runs `edit` on a resource that must exist. It runs again if another writer came first. */
export function changeResource(
  ports: StartingPorts,
  command: Command,
  edit: (resource: Resource, desired: Spec) => Resource | Promise<Resource>,
): Promise<Resource> {
  return untilWritten(command, async () => {
    const stored = await readRecord(ports.table, command);
    if (!stored) throw notFound(command);
    checkPreconditions(command, stored);
    // This also refuses a spec of a newer format, before any write.
    const desired = (await ports.documents.specsOf(stored))(stored.desired.spec);
    return saveAndStart(ports, stored, await edit(stored, desired));
  });
}
