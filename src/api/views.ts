// Stored records, in the API's shapes.
import { readDetail } from "../commands/assess.ts";
import { etagOf } from "../commands/command.ts";
import type { Detail } from "../reconcile/inventory.ts";
import { terminatesInstances } from "../reconcile/slot.ts";
import { conditionsOf, failureOf, fleetCapacities, surplusOf } from "../reconcile/status.ts";
import {
  amisNeedingRootDevice,
  inlineUserData,
  launchesOf,
  nameRootDevices,
  type Spec,
  TABLES,
  userDataHashes,
} from "../spec/index.ts";
import type { ResourceRecord } from "../store/record.ts";
import type { Ports } from "../workflow/ports.ts";
import type { Answer } from "./http.ts";
import type { Observed, Resource } from "./model.ts";

// A Lambda may answer with 6 MB. Past this much user data, the spec shows hashes, which are valid input too.
const MAX_INLINE_USER_DATA = 3_000_000;

export function resourceOf(record: ResourceRecord, spec: Spec, detail?: Detail): Resource {
  const { kind, name, desired, phase, serving, lease } = record;
  const failure = failureOf(record);
  const retryAt = failure?.retryAt === undefined ? null : new Date(failure.retryAt).toISOString();
  return {
    kind,
    name,
    generation: desired.generation,
    spec: { ...spec },
    status: {
      phase,
      observed_generation: record.observedGeneration,
      id: serving?.id ?? null,
      conditions: conditionsOf(record),
      observed: observedView(record, spec, detail?.id === serving?.id ? detail : undefined),
      paused: record.paused === true,
      step: lease?.step ?? null,
      fleets: fleetCapacities(record),
      failure: failure
        ? { generation: desired.generation, reason: failure.reason, message: failure.message, retry_at: retryAt }
        : null,
      terminates_instances_on_delete: terminatesInstances(spec),
    },
  };
}

function observedView(
  { kind, serving, pools }: ResourceRecord,
  spec: Spec,
  detail: Detail | undefined,
): Observed | null {
  if (!serving?.seen) return null;
  const { seen } = serving;
  const { attributes } = TABLES[kind];
  // A root disk is read back under the field that the spec uses for it.
  const amis = amisNeedingRootDevice(spec);
  const rootDevices = Object.fromEntries(Object.entries(serving.rootDevices).filter(([ami]) => amis.includes(ami)));
  const fields = detail?.spec ? nameRootDevices(detail.spec, rootDevices) : {};
  // EC2 never sees the local fields, so it has nothing to say about them.
  const readBack = Object.entries(fields).filter(([field]) => attributes[field]?.class !== "local");
  return {
    ...Object.fromEntries(readBack),
    spot_request_state: seen.reportedState,
    client_token: detail?.spec ? detail.clientToken : serving.token,
    activity_status: seen.activity,
    target_capacity: seen.target,
    fulfilled_capacity: seen.fulfilled,
    on_demand_fulfilled_capacity: seen.onDemandFulfilled,
    surplus_capacity: surplusOf(serving),
    pools,
    instance_id: seen.instanceId,
    tags_all: detail?.tags,
    instances: detail?.instances,
    kept_instances: detail?.kept,
  };
}

/** One resource in full: with its user data, the read-back and its instances. */
export async function wholeResource(ports: Ports, record: ResourceRecord): Promise<Resource & { complete: boolean }> {
  const [lookup, detail] = await Promise.all([
    ports.documents.loadSpecs([[record, record.desired.spec]]),
    readDetail(ports, record),
  ]);
  const spec = lookup(record.desired.spec);
  const userData = await ports.documents.userData(record, userDataHashes(spec));
  const inlined = launchesOf(spec).reduce(
    (total, launch) => total + (userData[launch.user_data_sha256 ?? ""]?.length ?? 0),
    0,
  );
  const resource = resourceOf(record, spec, detail);
  const complete = record.detail === undefined || detail !== undefined;
  return {
    ...resource,
    spec: inlined > MAX_INLINE_USER_DATA ? resource.spec : inlineUserData(spec, userData),
    complete,
  };
}

export async function resourceAnswer(
  ports: Ports,
  status: number,
  record: ResourceRecord,
  notes?: string[],
): Promise<Answer> {
  const { complete: _, ...resource } = await wholeResource(ports, record);
  return { status, body: { ...resource, notes }, etag: etagOf(record) };
}
