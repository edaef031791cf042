// Stored records, in the API's shapes.
import { etagOf } from "../commands/command.ts";
import { conditionsOf, surplusOf } from "../core/status/conditions.ts";
import { failureOf } from "../core/status/failure.ts";
import { fleetSummaries } from "../core/status/fleets.ts";
import { phaseOf } from "../core/status/phase.ts";
import type { ReadBack } from "../model/observation.ts";
import { isBlocked, type Resource as Stored, servingOf } from "../model/resource.ts";
import {
  amisNeedingRootDevice,
  inlineUserData,
  launchesOf,
  nameRootDevices,
  policyOf,
  type Spec,
  TABLES,
  userDataHashes,
} from "../spec/index.ts";
import type { Ports } from "../store/ports.ts";
import type { Answer } from "./http.ts";
import type { Observed, Resource, Rollout } from "./model.ts";

// A Lambda may answer with 6 MB. Past this much user data, the spec shows hashes, which are valid input too.
const MAX_INLINE_USER_DATA = 3_000_000;

export function resourceOf(record: Stored, spec: Spec, now: number, readBack?: ReadBack): Resource {
  const { kind, name, desired, settled, lease } = record;
  const serving = servingOf(record);
  const policy = policyOf(spec);
  const failure = failureOf(record, policy, now);
  const retryAt = failure?.retryAt === undefined ? null : new Date(failure.retryAt).toISOString();
  return {
    kind,
    name,
    generation: desired.generation,
    spec: { ...spec },
    status: {
      phase: phaseOf(record),
      observed_generation: settled.generation,
      id: serving?.id ?? null,
      conditions: conditionsOf(record, failure),
      observed: observedView(record, spec, readBack?.id === serving?.id ? readBack : undefined),
      paused: record.paused === true,
      step: lease?.step ?? null,
      fleets: fleetSummaries(record),
      rollout: rolloutView(record),
      failure: failure
        ? { generation: desired.generation, reason: failure.reason, message: failure.message, retry_at: retryAt }
        : null,
      terminates_instances_on_delete: policy.terminatesInstances,
    },
  };
}

function rolloutView(record: Stored): Rollout | null {
  if (!record.rollout?.progress) return null;
  const { problem, ...units } = record.rollout.progress;
  return { ...units, going_back: isBlocked(record) && !record.deleting, waiting_for: problem ?? null };
}

function observedView(record: Stored, spec: Spec, readBack: ReadBack | undefined): Observed | null {
  const { kind, pools } = record;
  const serving = servingOf(record);
  if (!serving?.observed) return null;
  const { observed } = serving;
  const { attributes } = TABLES[kind];
  // A root disk is read back under the field that the spec uses for it.
  const amis = amisNeedingRootDevice(spec);
  const rootDevices = Object.fromEntries(
    Object.entries(serving.applied.rootDevices).filter(([ami]) => amis.includes(ami)),
  );
  const fields = readBack?.spec ? nameRootDevices(readBack.spec, rootDevices) : {};
  // EC2 never sees the local fields, so it has nothing to say about them.
  const known = Object.entries(fields).filter(([field]) => attributes[field]?.class !== "local");
  return {
    ...Object.fromEntries(known),
    spot_request_state: observed.reportedState,
    client_token: readBack?.spec ? readBack.clientToken : serving.token,
    activity_status: observed.activity,
    target_capacity: observed.target,
    fulfilled_capacity: observed.fulfilled,
    on_demand_fulfilled_capacity: observed.onDemandFulfilled,
    surplus_capacity: surplusOf(serving),
    pools,
    instance_id: observed.instanceId,
    tags_all: readBack?.tags,
    instances: readBack?.instances,
    kept_instances: readBack?.kept,
  };
}

/** One resource in full: with its user data, the read-back and its instances. */
export async function wholeResource(ports: Ports, record: Stored): Promise<Resource & { complete: boolean }> {
  const [lookup, readBack] = await Promise.all([
    ports.documents.loadSpecs([[record, record.desired.spec]]),
    ports.documents.readBackOf(record),
  ]);
  const spec = lookup(record.desired.spec);
  const userData = await ports.documents.userData(record, userDataHashes(spec));
  const inlined = launchesOf(spec).reduce(
    (total, launch) => total + (userData[launch.user_data_sha256 ?? ""]?.length ?? 0),
    0,
  );
  const resource = resourceOf(record, spec, ports.now(), readBack);
  const complete = record.readBack === undefined || readBack !== undefined;
  return {
    ...resource,
    spec: inlined > MAX_INLINE_USER_DATA ? resource.spec : inlineUserData(spec, userData),
    complete,
  };
}

export async function resourceAnswer(ports: Ports, status: number, record: Stored, notes?: string[]): Promise<Answer> {
  const { complete: _, ...resource } = await wholeResource(ports, record);
  return { status, body: { ...resource, notes }, etag: etagOf(record) };
}
