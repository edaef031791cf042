import type { ScalingClients } from "../aws/autoscaling.ts";
import { isMalformedId, meaningOf } from "../aws/errors.ts";
import { changeTags } from "../aws/tags.ts";
import { imported, submitted, vacated } from "../core/commands.ts";
import { isNamesake, standsFor } from "../core/fleet/namesakes.ts";
import { lastLaunchOf } from "../core/fleet/sweep.ts";
import { adoptTemplates } from "../core/templates/adopt.ts";
import { distinct } from "../lib/collections.ts";
import { type Adoptee, type Backend, isResizable, type Reader, traitsAmong } from "../model/backend.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import { type Identity, type Ref, type Resource, servingOf } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { newUid, otherStackIn, ownerNameIn, ownershipTags, TOKEN_TAG } from "../model/tags.ts";
import { type Kind, TABLES } from "../spec/index.ts";
import { claim, disclaim, findOwner, type Owner, ownedIds } from "../store/owners.ts";
import type { Ports } from "../store/ports.ts";
import { readRecord } from "../store/records.ts";
import { marksOf } from "../watch/orphans.ts";
import type { Ec2Readers } from "../workflow/inventory.ts";
import { type Command, type CommandPorts, changeResource, createResource, etagOf } from "./command.ts";
import { importScaling } from "./import-scaling.ts";
import { type Policy, readSpec } from "./import-spec.ts";
import { ownTemplatesOf } from "./import-templates.ts";
import type { Proposal } from "./proposal.ts";
import { invalidField, Refusal } from "./refusal.ts";

// Longer than the API's timeout, so the import that made an unused claim this old is over.
const CLAIM_MS = 60_000;

export type ImportPorts = CommandPorts & Ec2Readers & ScalingClients & { stack: StackState };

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
  const reader = ports.readers(backend);
  const stored = await readRecord(ports.table, command);
  const adoptee = await readAdoptee(reader, id);
  const { observation } = adoptee;
  refuseOtherStack(ports, observation);
  if (stored) await checkMayTakePlace(ports, stored, observation);
  const stale = await checkUnmanaged(ports, kind, observation, stored);

  const instances = (await reader.instances([id])).get(id) ?? [];
  const inForce = { ...(stored && (await policyFieldsOf(ports, stored))), ...policy };
  const canScale = isResizable(traitsAmong(ports.backends)(observation.spec));
  const scaling = canScale ? await importScaling(ports, id, observation.spec, inForce) : { policy: inForce, notes: [] };
  const { proposal, rootDevices, notes, unread, hasOtherTags } = await readSpec(
    ports.ec2,
    kind,
    adoptee,
    instances,
    scaling.policy,
  );
  const templates = await ownTemplatesOf(ports, name, observation);
  const identity: Identity = stored ?? { kind, name, uid: newUid(ports.randomId(), ports.stackName) };
  if (!(await claim(ports.table, id, identity, ports.now(), stale)))
    throw new Refusal("conflict", `${id} is being imported by someone else.`);

  const { observed, clientToken: token = ports.randomId() } = observation;
  const taggedThrough = lastLaunchOf(instances);
  const tagging = { taggedThrough, adoptedThrough: hasOtherTags ? taggedThrough : undefined };
  const adopt = (resource: Resource): Resource =>
    imported(adoptTemplates(resource, templates), { id, token, backend, observed, tagging, rootDevices, unread });
  try {
    // A fleet tagged but not recorded can be imported again; one recorded but not tagged would be easy to lose.
    // During a pause the tags wait, as every write does.
    if (!ports.stack.pause && !stored?.paused) await changeTags(ports.ec2, [id], ownershipTags(identity, token));
    const resource = stored
      ? await takePlace(ports, command, stored, proposal, observation, adopt)
      : await createResource(ports, identity, proposal, { by: caller, cause: "import" }, adopt);
    if (!resource) throw nameTaken(command);
    return { resource, notes: [...notes, ...scaling.notes] };
  } catch (error) {
    if (!ownedIds(await readRecord(ports.table, command)).includes(id)) await disclaim(ports.table, id, identity);
    throw error;
  }
}

/** The fleet becomes the resource's next generation. Whatever the record had in its place is retired. */
async function takePlace(
  ports: ImportPorts,
  command: Command,
  stored: Resource,
  { spec, userData }: Proposal,
  adoptee: Observation,
  adopt: (resource: Resource) => Resource,
): Promise<Resource> {
  const hash = await ports.documents.putSpec(stored, spec, userData);
  return changeResource(ports, { ...command, ifMatch: etagOf(stored) }, async (resource) => {
    const world = { spec: await ports.documents.specsOf(resource), now: ports.now() };
    return adopt(
      submitted(vacated(resource, adoptee, world), hash, { by: command.caller, cause: "import", at: world.now }),
    );
  });
}

/** EC2 does not have these, so a resource that is imported again keeps its own. */
async function policyFieldsOf({ documents }: Ports, stored: Resource): Promise<Policy> {
  const spec = (await documents.specsOf(stored))(stored.desired.spec);
  const { attributes } = TABLES[stored.kind];
  return Object.fromEntries(Object.entries(spec).filter(([field]) => attributes[field]?.class === "local"));
}

function refuseOtherStack({ stackName }: Ports, { id, tags }: Observation): void {
  const other = otherStackIn(tags, stackName);
  if (!other) return;
  const fix = "If that stack is gone for good, remove the fleet's spotkeeper:uid tag and import it again.";
  throw new Refusal("conflict", `${id} is managed by another stack, ${other}, as ${ownerNameIn(tags)}. ${fix}`);
}

/** A name in use takes only a fleet that is tagged with it, and its own fleet only when the table has been restored. */
async function checkMayTakePlace(ports: ImportPorts, stored: Resource, observation: Observation): Promise<void> {
  if (ports.stack.pause?.restored && stored.fleets.some((fleet) => standsFor(fleet, observation))) return;
  if (!isNamesake(observation, stored)) throw nameTaken(stored);
  // A copy of a request has the tags but not the client token, and must not push out the fleet that serves.
  if (observation.clientToken === observation.tags[TOKEN_TAG]) return;
  const serving = servingOf(stored);
  const [live] = serving ? await ports.readers(serving.backend).describe([serving.id]) : [];
  if (isAlive(live?.observed)) throw nameTaken(stored);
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

function nameTaken({ kind, name }: Ref): Refusal {
  return new Refusal("conflict", `A ${kind} named ${name} is already managed. Choose another name.`);
}

/** Answers a claim that an import left behind when it crashed. */
async function checkUnmanaged(
  { table, now }: Ports,
  kind: Kind,
  { id, tags, clientToken = "" }: Observation,
  importer: Resource | undefined,
): Promise<Owner | undefined> {
  const owner = await findOwner(table, id);
  if (owner && owner.uid === importer?.uid) return owner;
  for (const name of distinct([owner?.name, ownerNameIn(tags) || undefined])) {
    const resource = await readRecord(table, { kind, name });
    if (
      resource &&
      resource.uid !== importer?.uid &&
      (ownedIds(resource).includes(id) || marksOf(resource).includes(clientToken))
    )
      throw new Refusal("conflict", `${id} is already managed, as ${name}.`);
  }
  return owner && now() > owner.claimedAt + CLAIM_MS ? owner : undefined;
}
