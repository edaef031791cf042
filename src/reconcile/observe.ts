// Reads what one pass of the pure core needs from EC2.
import { explainFleet, listFleets } from "../aws/describe-fleets.ts";
import { describeSpotRequests } from "../aws/describe-spot-requests.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { describeError } from "../runtime/log.ts";
import type { Kind } from "../spec/index.ts";
import { fleetIdsOf, type ResourceRecord, slotsOf } from "../store/record.ts";
import type { Ports } from "../workflow/ports.ts";
import { type Reading, readShared } from "./shared-reads.ts";
import { hasLostIds } from "./sightings.ts";
import { needsExplaining } from "./waiting.ts";
import type { Sighting, World } from "./world.ts";

const HISTORY_WINDOW_MS = 3_600_000;

type ReadingPorts = Ports & { ec2: Ec2 };

export type Observation = Reading & Pick<World, "byToken">;

export function listAll(ec2: Ec2, kind: Kind): Promise<Sighting[]> {
  return kind === "fleet" ? listFleets(ec2) : describeSpotRequests(ec2, "ours");
}

export function byClientToken(sightings: readonly Sighting[]): Map<string, Sighting> {
  return new Map(
    sightings.flatMap((sighting) => (sighting.clientToken ? [[sighting.clientToken, sighting] as const] : [])),
  );
}

/** Undefined when the shared budget for reads is spent: the answer will be left in the table. */
export async function observe(
  ports: ReadingPorts,
  record: ResourceRecord,
  since: number | undefined,
): Promise<Observation | undefined> {
  const observation = await read(ports, record, since);
  if (!observation || record.kind !== "fleet" || record.deleting) return observation;
  for (const slot of slotsOf(record)) {
    const sighting = observation.sightings.get(slot.id ?? "");
    if (!sighting || sighting.cause || !needsExplaining(slot, sighting.seen, ports.now())) continue;
    const from = (slot.errorSince ?? ports.now()) - HISTORY_WINDOW_MS;
    sighting.cause = await explainFleet(ports.ec2, sighting.id, from).catch((error: unknown) => {
      // The cause only improves a message, so it holds nothing up.
      ports.log.warn("Could not read a fleet's history", {
        kind: record.kind,
        name: record.name,
        error: describeError(error),
      });
      return undefined;
    });
  }
  return observation;
}

async function read(
  ports: ReadingPorts,
  record: ResourceRecord,
  since: number | undefined,
): Promise<Observation | undefined> {
  const at = ports.now();
  const ids = fleetIdsOf(record);
  const unknown = ids.map((id): [string, Sighting | null] => [id, null]);
  const reading = (found: readonly Sighting[]): Reading => ({
    at,
    sightings: new Map([...unknown, ...found.map((one) => [one.id, one] as const)]),
  });

  if (hasLostIds(record)) {
    const all = await listAll(ports.ec2, record.kind);
    const tokens = [...slotsOf(record), ...record.retiring].map((fleet) => fleet.token);
    const ours = all.filter((one) => ids.includes(one.id) || tokens.includes(one.clientToken ?? ""));
    // A single request that has lost our tag is not in the listing.
    const byId = record.kind === "instance" && ids.length > 0 ? await describeSpotRequests(ports.ec2, ids) : [];
    return { ...reading([...ours, ...byId]), byToken: byClientToken(ours) };
  }
  if (ids.length === 0) return reading([]);
  return record.kind === "fleet" ? readShared(ports, ids, since) : reading(await describeSpotRequests(ports.ec2, ids));
}
