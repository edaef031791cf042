// Counts interruptions from one read of the whole region, so lost and doubled events make no difference.
import type { Ec2 } from "../aws/ec2.ts";
import { instancesWhere } from "../aws/instances.ts";
import { describeInterrupted, describeReclaimed } from "../aws/interruptions.ts";
import {
  interruptionOf,
  isInterruption,
  mayBeScaleIn,
  remembered,
  type Suspect,
  warnedOfStop,
} from "../core/interruptions.ts";
import { TIMING } from "../core/timing.ts";
import { distinct } from "../lib/collections.ts";
import type { Instance } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import type { Interruption, Judged } from "../model/usage.ts";
import { describeError } from "../runtime/log.ts";
import { same } from "../spec/index.ts";
import { findOwners } from "../store/owners.ts";
import type { ScanState } from "../store/scan-state.ts";
import { fileInterruptions, readJudged, saveJudged } from "../store/usage.ts";
import type { CorePorts } from "../workflow/world.ts";

export type InterruptionPorts = CorePorts & { ec2: Ec2 };

export interface Unjudged {
  /** What happened before this, an earlier scan has seen. */
  since: number;
  /** The instances that have since been warned of a stop. */
  warned: readonly string[];
}

export function unjudgedAfter({ finishedAt = 0 }: ScanState): Unjudged {
  return { since: finishedAt - TIMING.longestLag, warned: [] };
}

export function withWarnings({ since, warned }: Unjudged, records: readonly Resource[]): Unjudged {
  return { since, warned: [...warned, ...records.flatMap((record) => warnedOfStop(record, since))] };
}

/** Never fails: EC2 lists them for an hour, so the next scan can make up for this one. */
export async function countInterruptions(ports: InterruptionPorts, unjudged: Promise<Unjudged>): Promise<void> {
  const { table } = ports;
  try {
    const [reclaimed, known] = await Promise.all([describeReclaimed(ports.ec2), unjudged]);
    const judged = await readJudged(table);
    const { found, instances } = await findInterruptions(ports, judged, known, reclaimed);
    // In this order a crash files some twice, under the same keys, and loses none.
    await fileInterruptions(table, found, ports.now());
    if (!same(instances, judged.instances)) await saveJudged(table, judged, instances);
  } catch (error) {
    ports.log.warn("Could not count interruptions", { error: describeError(error) });
  }
}

/** Those that are not filed yet, and what there is to remember once they are. It writes nothing. */
export async function findInterruptions(
  ports: InterruptionPorts,
  judged: Judged,
  { since, warned }: Unjudged,
  listed: readonly Instance[],
): Promise<{ found: Interruption[]; instances: Judged["instances"] }> {
  const { ec2 } = ports;
  const isNew = (id: string): boolean => !Object.hasOwn(judged.instances, id);
  const reclaimed = new Map(listed.map((instance) => [instance.facts.id, instance]));
  const onlyWarned = distinct(warned).filter((id) => isNew(id) && !reclaimed.has(id));
  const fresh = [...reclaimed.values()].filter(({ facts }) => isNew(facts.id));
  const suspects = await withOwners(
    ports,
    [...fresh, ...(await instancesWhere(ec2, "instance-id", onlyWarned))],
    since,
  );

  const unclear = suspects.filter((suspect) => suspect.owner && mayBeScaleIn(suspect));
  const verdicts = await describeInterrupted(ec2, distinct(unclear.map(({ instance }) => instance.spotRequestId)));
  const decided = suspects.filter((suspect) => isInterruption(suspect, verdicts) !== undefined);
  const now = ports.now();
  return {
    found: decided
      .filter((suspect) => isInterruption(suspect, verdicts))
      .flatMap(({ instance, owner }) => (owner ? interruptionOf(instance, owner, judged, now) : [])),
    instances: remembered(
      judged,
      new Set([...reclaimed.keys(), ...warned]),
      decided.map(({ instance }) => instance.facts.id),
      now,
    ),
  };
}

async function withOwners(
  { table, backends }: CorePorts,
  instances: readonly Instance[],
  since: number,
): Promise<Suspect[]> {
  const suspects = instances.map((instance) => {
    const [launcher = ""] = backends.flatMap((backend) => backend.launcherOf(instance) ?? []);
    return { instance, launcher };
  });
  if (suspects.length === 0) return [];
  const owners = await findOwners(table, distinct(suspects.map(({ launcher }) => launcher)), since);
  return suspects.map((suspect) => ({ ...suspect, owner: owners.get(suspect.launcher) }));
}
