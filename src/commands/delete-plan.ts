// What a delete would do, from a fresh read of the instances. It stores nothing.
import { wordsOf } from "../aws/errors.ts";
import { poolsOf } from "../core/fleet/count.ts";
import { followStack } from "../core/pause.ts";
import { type Deletion, deletionOf } from "../core/status/delete-plan.ts";
import { withPause } from "../lib/etag.ts";
import { hasId } from "../model/fleet.ts";
import { type InstanceFacts, isAlive, listedInstances, type Pool } from "../model/observation.ts";
import { fleetIdsOf, type Ref, type Resource } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { readRecord } from "../store/records.ts";
import { type Ec2Readers, readInstances } from "../workflow/inventory.ts";
import type { PricingPorts } from "../workflow/pricing.ts";
import { type CorePorts, worldOf } from "../workflow/world.ts";
import { etagOf } from "./command.ts";
import { amountsOf, type Cost, costOf, typesIn } from "./cost/estimate.ts";
import { whyNotDeleted } from "./protection.ts";
import { notFound } from "./refusal.ts";

export type DeletePlanPorts = CorePorts & Ec2Readers & PricingPorts & { stack: StackState };

export interface PlannedDelete extends Deletion {
  fleetIds: string[];
  cost: { from: Cost; to: Cost };
  refusal?: string;
  etag: string;
}

export async function planDelete(ports: DeletePlanPorts, ref: Ref): Promise<PlannedDelete> {
  const record = await readRecord(ports.table, ref);
  if (!record) throw notFound(ref);
  const resource = followStack(record, ports.stack, ports.now());
  const [spec, { instances, caveat }] = await Promise.all([ports.documents.specsOf(resource), list(ports, resource)]);
  const deletion = deletionOf(
    resource,
    instances,
    worldOf(ports, spec, { observedAt: ports.now(), observations: new Map() }),
  );

  const billed = (some: readonly InstanceFacts[]): Pool[] => poolsOf(some.map((facts) => ({ facts })));
  const [from, to] = [
    billed([...deletion.ends.instances, ...deletion.stays.instances]),
    billed(deletion.stays.instances),
  ];
  const prices = await ports.prices.lookUp(typesIn(from));
  const running = resource.fleets.filter(hasId).filter(({ observed }) => !observed || isAlive(observed));
  return {
    ...deletion,
    notes: [...(caveat ? [caveat] : []), ...deletion.notes],
    fleetIds: running.map(({ id }) => id),
    cost: { from: costOf(amountsOf(from, prices), prices), to: costOf(amountsOf(to, prices), prices) },
    refusal: whyNotDeleted(ref, spec(resource.desired.spec)),
    etag: withPause(etagOf(resource), resource.paused === true),
  };
}

/** A delete must stay possible while EC2 cannot be read, so the last read then stands in. */
async function list(
  ports: DeletePlanPorts,
  resource: Resource,
): Promise<{ instances: Map<string, InstanceFacts[]>; caveat?: string }> {
  try {
    const found = await readInstances(ports, [...fleetIdsOf(resource), ...resource.kept]);
    return { instances: new Map([...found].map(([id, some]) => [id, some.map(({ facts }) => facts)])) };
  } catch (error) {
    const readBack = await ports.documents.readBackOf(resource);
    const caveat = `EC2 could not be read (${wordsOf(error).reason}), so these counts are those of the last read, and may be wrong.`;
    return { instances: readBack ? listedInstances(readBack) : new Map(), caveat };
  }
}
