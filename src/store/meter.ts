// Keeps a record's meter in step with its instances. An entry is filed before the write that drops it from the record,
// so a crash loses nothing. If that write then fails, the entry overlaps a later one, which the report allows for.

import { canMerge, countsOf, type Meter, merged, reportedTags, spansOf } from "../model/meter.ts";
import { billedPools, type Identity, type Resource } from "../model/resource.ts";
import type { Tags } from "../model/tags.ts";
import type { Counts, UsageEntry } from "../model/usage.ts";
import { describeError } from "../runtime/log.ts";
import { same } from "../spec/index.ts";
import type { SpecLookup } from "./documents.ts";
import { markFormerlyOwned } from "./owners.ts";
import type { Ports } from "./ports.ts";
import { fileUsage } from "./usage.ts";

/** `after` with its meter brought up to date. */
export async function metered(ports: Ports, before: Resource, after: Resource): Promise<Resource> {
  const [meter] = await Promise.all([
    nextMeter(ports, after, countsOf(billedPools(after))),
    markFormerlyOwned(ports.table, before, after, ports.now()),
  ]);
  return meter === after.meter ? after : { ...after, meter };
}

/** For a record that is about to be removed. */
export async function closeMeter(ports: Ports, record: Resource): Promise<void> {
  await Promise.all([
    record.meter && file(ports, record, record.meter, ports.now()),
    markFormerlyOwned(ports.table, record, undefined, ports.now()),
  ]);
}

async function nextMeter(ports: Ports, resource: Resource, counts: Counts): Promise<Meter | undefined> {
  const { meter, desired } = resource;
  const now = ports.now();
  const fresh: Meter = { spec: desired.spec, since: Math.max(meter?.since ?? 0, now), counts };
  if (!meter) return Object.keys(counts).length > 0 ? fresh : undefined;
  const isSameCount = same(counts, meter.counts);
  if (isSameCount && meter.spec === desired.spec) return meter;
  if ((isSameCount || canMerge(meter, now)) && (await keepsItsTags(ports, resource, meter)))
    return { ...merged(meter, counts, now), spec: desired.spec };
  await file(ports, resource, meter, now);
  return fresh;
}

async function keepsItsTags(ports: Ports, resource: Resource, meter: Meter): Promise<boolean> {
  if (meter.spec === resource.desired.spec) return true;
  const spec = await ports.documents.loadSpecs([meter.spec, resource.desired.spec].map((hash) => [resource, hash]));
  return same(tagsIn(ports, spec, meter.spec), tagsIn(ports, spec, resource.desired.spec));
}

async function file(ports: Ports, owner: Identity, meter: Meter, now: number): Promise<void> {
  const tags = tagsIn(ports, await ports.documents.loadSpecs([[owner, meter.spec]]), meter.spec);
  await fileUsage(ports.table, entryOf(owner, meter, tags, now), now);
}

export function entryOf({ kind, name, uid }: Identity, meter: Meter, tags: Tags, now: number): UsageEntry {
  return { kind, name, uid, tags, spans: spansOf(meter, now) };
}

/** A spec that cannot be read holds up neither a fleet nor the report: its hours count as untagged. */
export function tagsIn({ log }: Ports, spec: SpecLookup, hash: string): Tags {
  try {
    return reportedTags(spec(hash));
  } catch (error) {
    log.warn("Could not read the tags for the report", { error: describeError(error) });
    return {};
  }
}
