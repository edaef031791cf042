import { isMalformedId, meaningOf } from "../aws/errors.ts";
import { changeTags } from "../aws/tags.ts";
import { imported } from "../core/commands.ts";
import { lastLaunchOf } from "../core/fleet/instances.ts";
import { distinct } from "../lib/collections.ts";
import type { Adoptee, Backend, Reader } from "../model/backend.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import type { Identity, Resource } from "../model/resource.ts";
import { ownerNameIn, ownershipTags } from "../model/tags.ts";
import type { Kind } from "../spec/index.ts";
import { claim, disclaim, findOwner, type Owner, ownedIds } from "../store/owners.ts";
import type { Ports } from "../store/ports.ts";
import { readRecord } from "../store/records.ts";
import { marksOf } from "../watch/orphans.ts";
import type { Ec2Readers } from "../workflow/inventory.ts";
import { type Command, type CommandPorts, createResource } from "./command.ts";
import { type Policy, readSpec } from "./import-spec.ts";
import { invalidField, Refusal } from "./refusal.ts";

// Longer than the API's timeout, so the import that made an unused claim this old is over.
const CLAIM_MS = 60_000;

export type ImportPorts = CommandPorts & Ec2Readers;

export interface Imported {
  resource: Resource;
  notes: string[];
}

export async function importResource(
  ports: ImportPorts,
  command: Command,
  id: string,
  policy: Policy,
): Promise<Imported> {
  const { kind, name, caller } = command;
  const backend = backendFor(ports.backends, kind, id).name;
  if (await readRecord(ports.table, command)) throw nameTaken(command);
  const adoptee = await readAdoptee(ports.readers(backend), id);
  const stale = await checkUnmanaged(ports, kind, adoptee.observation);

  const instances = (await ports.readers(backend).instances([id])).get(id) ?? [];
  const { proposal, rootDevices, notes, unread, hasOtherTags } = await readSpec(
    ports.ec2,
    kind,
    adoptee,
    instances,
    policy,
  );
  const identity: Identity = { kind, name, uid: ports.randomId() };
  if (!(await claim(ports.table, id, identity, ports.now(), stale)))
    throw new Refusal("conflict", `${id} is being imported by someone else.`);

  const { observed, clientToken: token = ports.randomId() } = adoptee.observation;
  const taggedThrough = lastLaunchOf(instances);
  const tagging = { taggedThrough, adoptedThrough: hasOtherTags ? taggedThrough : undefined };
  try {
    // A fleet tagged but not recorded can be imported again; one recorded but not tagged would be easy to lose.
    await changeTags(ports.ec2, [id], ownershipTags(identity, token));
    const resource = await createResource(ports, identity, proposal, { by: caller, cause: "import" }, (empty) =>
      imported(empty, { id, token, backend, observed, tagging, rootDevices, unread }),
    );
    if (!resource) throw nameTaken(command);
    return { resource, notes };
  } catch (error) {
    if ((await readRecord(ports.table, command))?.uid !== identity.uid) await disclaim(ports.table, id, identity);
    throw error;
  }
}

function backendFor(backends: readonly Backend[], kind: Kind, id: string): Backend {
  const ofKind = backends.filter((backend) => backend.kind === kind);
  const backend = ofKind.find(({ ids }) => ids.pattern.test(id));
  if (backend) return backend;
  throw invalidField(
    "id",
    `This is not the id of a ${kind}. Give ${ofKind.map(({ ids }) => ids.example).join(", or ")}.`,
  );
}

async function readAdoptee(reader: Reader, id: string): Promise<Adoptee> {
  const adoptee = await reader.adopt(id).catch((error: unknown) => {
    if (meaningOf(error) === "not-found" || isMalformedId(error)) return undefined;
    throw error;
  });
  if (!adoptee) throw new Refusal("not-found", `EC2 does not know ${id}. Check the id, the account and the region.`);
  const { observed } = adoptee.observation;
  if (!isAlive(observed))
    throw new Refusal("conflict", `${id} is ${observed.reportedState}, so there is nothing to adopt.`);
  // EC2 shows the old values until a modify ends. Adopting those would undo it.
  if (observed.state === "modifying") throw new Refusal("conflict", `${id} is being modified. Try again in a moment.`);
  return adoptee;
}

function nameTaken({ kind, name }: Command): Refusal {
  return new Refusal("conflict", `A ${kind} named ${name} is already managed. Choose another name.`);
}

/** Answers a claim that an import left behind when it crashed. */
async function checkUnmanaged(
  { table, now }: Ports,
  kind: Kind,
  { id, tags, clientToken = "" }: Observation,
): Promise<Owner | undefined> {
  const owner = await findOwner(table, id);
  for (const name of distinct([owner?.name, ownerNameIn(tags) || undefined])) {
    const resource = await readRecord(table, { kind, name });
    if (resource && (ownedIds(resource).includes(id) || marksOf(resource).includes(clientToken)))
      throw new Refusal("conflict", `${id} is already managed, as ${name}.`);
  }
  return owner && now() > owner.claimedAt + CLAIM_MS ? owner : undefined;
}
