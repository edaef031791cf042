// EC2 allows an account three fleet describes a second, and a thousand executions may be waiting at once. So they share
// one budget. Whoever gets a turn also reads for those that did not, and leaves the answers in the table.
import pMap from "p-map";
import { describeFleets } from "../aws/describe-fleets.ts";
import type { Ec2 } from "../aws/ec2.ts";
import { distinct } from "../lib/collections.ts";
import type { Key } from "../runtime/table.ts";
import { contentOf, expiring, FORMAT, packedItem } from "../store/format.ts";
import { takeToken } from "../store/pacing.ts";
import type { Ports } from "../workflow/ports.ts";
import type { Sighting } from "./world.ts";

// Half of EC2's refill and well under half of its burst: the rest is for the scan and the account's other tools.
const READS_PER_SECOND = 1.5;
const BURST = 20;
const IDS_PER_READ = 100;
const MAX_AGE_MS = 10_000;
const WANTED = "wanted";

export interface Reading {
  /** When the oldest part of it was asked for. */
  at: number;
  sightings: Map<string, Sighting | null>;
}

interface SharedSighting {
  at: number;
  id: string;
  sighting: Sighting | null;
}

function sightingKey(id: string): Key {
  return { pk: `sighting#${id}`, sk: "sighting" };
}

/**
 * Reads fleets, or answers undefined after asking the next reader to.
 * `since` is how old an answer left in the table may be; without it, none is looked for.
 */
export async function readShared(
  ports: Ports & { ec2: Ec2 },
  ids: readonly string[],
  since: number | undefined,
): Promise<Reading | undefined> {
  const { table } = ports;
  const at = ports.now();
  const left = since === undefined ? undefined : await collect(ports, ids, Math.max(since, at - MAX_AGE_MS));
  if (left) return left;

  if (!(await takeToken(table, "describe-fleets", at, READS_PER_SECOND, BURST))) {
    await Promise.all(
      ids.map((sk) => table.put({ pk: WANTED, sk, format: FORMAT, ...expiring(at, 1) }, { is: "absent" })),
    );
    return undefined;
  }
  // Starting from our own id, a random place, keeps a long list from always serving the same fleets first.
  const later = (await table.query({ pk: WANTED, after: ids[0], limit: IDS_PER_READ })).items;
  const earlier =
    later.length < IDS_PER_READ ? (await table.query({ pk: WANTED, limit: IDS_PER_READ - later.length })).items : [];
  const wanted = distinct([...later, ...earlier].map((item) => item.sk));

  const found = new Map(
    (await describeFleets(ports.ec2, distinct([...ids, ...wanted]))).map((fleet) => [fleet.id, fleet]),
  );
  const reading = (of: readonly string[]): Reading => ({
    at,
    sightings: new Map(of.map((id) => [id, found.get(id) ?? null])),
  });
  await leave(ports, reading(wanted.filter((id) => !ids.includes(id))));
  await pMap(wanted, (sk) => table.delete({ pk: WANTED, sk }), { concurrency: 16 });
  return reading(ids);
}

/** Leaves a reading for another execution, or for this one's next step. */
export async function leave({ table }: Ports, { at, sightings }: Reading): Promise<void> {
  const put = ([id, sighting]: [string, Sighting | null]): Promise<boolean> => {
    const shared: SharedSighting = { at, id, sighting };
    return table.put(packedItem(sightingKey(id), shared, { at, ...expiring(at, 1) }), {
      is: "atMost",
      attribute: "at",
      value: at,
    });
  };
  await pMap(sightings, put, { concurrency: 16 });
}

async function collect({ table }: Ports, ids: readonly string[], since: number): Promise<Reading | undefined> {
  const items = await table.getMany(ids.map(sightingKey));
  const fresh = items.map((item) => contentOf<SharedSighting>(item)).filter((shared) => shared.at >= since);
  if (fresh.length < ids.length) return undefined;
  return {
    at: Math.min(...fresh.map((shared) => shared.at)),
    sightings: new Map(fresh.map((shared) => [shared.id, shared.sighting])),
  };
}
