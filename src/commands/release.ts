// Stops managing a resource, and leaves all that it has at AWS running. Each of the steps can be made again:
//
//   1. pause the record   2. remove our tags   3. store the proof   4. remove the record
import { answerTo, isUnknownTemplate, meaningOf } from "../aws/errors.ts";
import { changeTags } from "../aws/tags.ts";
import { followStack, resumed } from "../core/pause.ts";
import { releaseNotes, releaseObstacle, releasing } from "../core/release.ts";
import { isNew } from "../core/templates/make.ts";
import type { Clock } from "../core/world.ts";
import { traitsAmong } from "../model/backend.ts";
import type { Observation } from "../model/observation.ts";
import { type FleetId, fleetIdsOf, isReleaseFinal, type Ref, type Resource } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { otherStackIn, WITHOUT_OWNERSHIP } from "../model/tags.ts";
import { removeRecord } from "../store/purge.ts";
import { readRecord, saveRecord, untilWritten } from "../store/records.ts";
import { markReleased } from "../store/released.ts";
import type { Ec2Readers } from "../workflow/inventory.ts";
import { type Command, type CommandPorts, checkPreconditions, saveAndStart } from "./command.ts";
import { notFound, Refusal } from "./refusal.ts";

export type ReleasePorts = CommandPorts & Ec2Readers & { stack: StackState };

export interface Released extends Ref {
  id: string;
  released: boolean;
  notes: string[];
}

export function release(ports: ReleasePorts, command: Command, isDryRun: boolean): Promise<Released> {
  const { kind, name, caller } = command;
  return untilWritten(command, async () => {
    const stored = await readRecord(ports.table, command);
    if (!stored) throw notFound(command);
    checkPreconditions(command, stored);
    const spec = await ports.documents.specsOf(stored);
    const world: Clock = { spec, now: ports.now(), traits: traitsAmong(ports.backends) };
    const resource = followStack(stored, ports.stack, world.now);
    const obstacle = releaseObstacle(resource, world);
    const [fleet] = fleetIdsOf(resource);
    if (obstacle || !fleet) throw new Refusal("conflict", `${name} cannot be released now. ${obstacle}`);

    const [live] = await ports.readers(fleet.backend).describe([fleet.id]);
    const answer = { kind, name, id: fleet.id, released: !isDryRun, notes: releaseNotes(resource, live, world) };
    if (isDryRun) return answer;

    const fenced = await saveRecord(ports, stored, releasing(resource, caller));
    if (!fenced) return undefined;
    await untag(ports, fenced, fleet, live, !isReleaseFinal(stored));
    const stillTagged = await untagTemplates(ports, fenced);
    await untagKept(ports, fenced);
    await markReleased(ports.table, fleet.id, ports.now());
    if (!(await removeOnce(ports, fenced))) return undefined;
    ports.log.info("Released", { kind, name, id: fleet.id, by: caller });
    return { ...answer, notes: [...answer.notes, ...stillTagged] };
  });
}

/** Whatever the read shows, since it may be from before we tagged the fleet. Another stack's tags are not ours to remove. */
async function untag(
  ports: ReleasePorts,
  fenced: Resource,
  { id }: FleetId,
  live: Observation | undefined,
  mayResume: boolean,
): Promise<void> {
  if (live && otherStackIn(live.tags, ports.stackName)) return;
  try {
    await changeTags(ports.ec2, [id], WITHOUT_OWNERSHIP);
  } catch (error) {
    const meaning = meaningOf(error);
    if (meaning === "not-found" && !live) return;
    // After a clear refusal it is looked after again. With no answer the tags may be gone, so it stays paused.
    if (meaning !== "unknown" && mayResume)
      await saveAndStart(ports, fenced, resumed(fenced, "spotkeeper", ports.now()));
    throw error;
  }
}

/** Our roles may change or delete only a template that has our tags. Answers a note for each that EC2 will not untag. */
async function untagTemplates({ ec2, now }: ReleasePorts, { templates = [] }: Resource): Promise<string[]> {
  const notes: string[] = [];
  for (const template of templates) {
    try {
      if (template.id) await changeTags(ec2, [template.id], WITHOUT_OWNERSHIP);
    } catch (error) {
      if (isUnknownTemplate(error) && (template.closed || !isNew(template, now()))) continue;
      if (!(error instanceof Error) || meaningOf(error) !== "refused") throw error;
      notes.push(
        `EC2 refused to untag the launch template ${template.id} (${error.name}). Remove its spotkeeper: tags.`,
      );
    }
  }
  return notes;
}

/** These fleets are cancelled, so their tags mislead nobody, and failing to remove them is no reason to stop. */
async function untagKept({ ec2, log }: ReleasePorts, { kind, name, kept }: Resource): Promise<void> {
  for (const { id } of kept) {
    const answer = await answerTo(changeTags(ec2, [id], WITHOUT_OWNERSHIP));
    if (answer.is !== "done" && !(answer.is === "refused" && answer.meaning === "not-found"))
      log.warn("Could not untag a cancelled fleet", { kind, name, id, error: answer.cause.reason });
  }
}

/** Also true if the record went with a reply that was lost, or through a second release. */
async function removeOnce(ports: ReleasePorts, fenced: Resource): Promise<boolean> {
  return (await removeRecord(ports, fenced, fenced)) || (await readRecord(ports.table, fenced))?.uid !== fenced.uid;
}
