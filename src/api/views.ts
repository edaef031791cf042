// Stored records, in the API's shapes.
import { etagOf } from "../commands/command.ts";
import { followStack } from "../core/pause.ts";
import { capacityStatus } from "../core/status/capacity.ts";
import { conditionsOf, surplusOf } from "../core/status/conditions.ts";
import { failureOf } from "../core/status/failure.ts";
import { leftRunning } from "../core/status/left-running.ts";
import { phaseOf } from "../core/status/phase.ts";
import { bytesInAnswer, MAX_ANSWER_BYTES } from "../lib/answer-size.ts";
import { sum } from "../lib/collections.ts";
import { traitsAmong } from "../model/backend.ts";
import type { ReadBack } from "../model/observation.ts";
import { isBlocked, type Resource as Stored, servingOf } from "../model/resource.ts";
import {
  amisNeedingRootDevice,
  blueprintsOf,
  inlineUserData,
  nameRootDevices,
  policyOf,
  type Spec,
  TABLES,
  userDataHashes,
} from "../spec/index.ts";
import { readScanState } from "../store/scan-state.ts";
import type { CorePorts } from "../workflow/world.ts";
import { capacityView } from "./capacity-view.ts";
import { omission } from "./fit.ts";
import type { Answer, RequestPorts } from "./http.ts";
import type { Observed, Omitted, Resource, Rollout } from "./model.ts";
import { type Sources, statusView } from "./status-view.ts";

const MAX_INLINE_USER_DATA = 3_000_000;

type ViewPorts = CorePorts & Pick<RequestPorts, "stack">;

export function resourceOf(ports: ViewPorts, stored: Stored, sources: Sources): Resource {
  const { specs, whole: { readBack } = {} } = sources;
  const now = ports.now();
  const spec = specs(stored.desired.spec);
  const record = followStack(stored, ports.stack, now);
  const { kind, name, desired, settled, lease } = record;
  const serving = servingOf(record);
  const policy = policyOf(spec);
  const failure = failureOf(record, policy, now);
  const retryAt = failure?.retryAt === undefined ? null : new Date(failure.retryAt).toISOString();
  return {
    kind,
    name,
    generation: desired.generation,
    set: record.set,
    spec: { ...spec },
    status: {
      phase: phaseOf(record),
      observed_generation: settled.generation,
      last_good_generation: record.failure && record.provenAt,
      id: serving?.id ?? null,
      conditions: conditionsOf(record, failure),
      observed: observedView(record, spec, readBack?.id === serving?.id ? readBack : undefined),
      paused: record.paused === true,
      step: lease?.step ?? null,
      ...statusView(ports, record, sources),
      capacity: capacityView(capacityStatus(record, { now, spec: specs, traits: traitsAmong(ports.backends) })),
      rollout: rolloutView(record),
      failure: failure
        ? { generation: desired.generation, reason: failure.reason, message: failure.message, retry_at: retryAt }
        : null,
      terminates_instances_on_delete: policy.terminatesInstances,
      left_on_delete: leftRunning(record, policy, readBack),
    },
  };
}

function rolloutView(record: Stored): Rollout | null {
  if (!record.rollout?.progress) return null;
  const { problem, ...units } = record.rollout.progress;
  const isAlone = record.fleets.length === 1 && !servingOf(record)?.refresh;
  const isShrinking = isAlone && (units.draining > 0 || units.new > units.wanted);
  const purpose = record.deleting ? "delete" : isShrinking ? "scale-in" : "replace";
  return { ...units, purpose, going_back: isBlocked(record) && !record.deleting, waiting_for: problem ?? null };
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
export async function wholeResource(ports: ViewPorts, record: Stored): Promise<Resource & { complete: boolean }> {
  const [lookup, readBack, scan] = await Promise.all([
    ports.documents.specsOf(record),
    ports.documents.readBackOf(record),
    readScanState(ports.table),
  ]);
  const spec = lookup(record.desired.spec);
  const userData = await ports.documents.userData(record, userDataHashes(spec));
  const complete = record.readBack === undefined || readBack !== undefined;
  const view = (shown: ReadBack | undefined): Resource => ({
    ...resourceOf(ports, record, { specs: lookup, scan, whole: { readBack: shown } }),
    omitted: omittedFrom(readBack, shown),
  });

  // Past the limit the spec shows hashes, which are valid input too. Then EC2's echo of it goes, and last the instances.
  const whole = view(readBack);
  const scripts = blueprintsOf(spec).flatMap((launch) => userData[launch.user_data_sha256 ?? ""] ?? []);
  const inlined = { ...whole, spec: inlineUserData(spec, userData) };
  if (sum(scripts.map(({ length }) => length)) <= MAX_INLINE_USER_DATA && fits(inlined))
    return { ...inlined, complete };
  const withoutEcho = readBack && { ...readBack, spec: undefined };
  const bare = withoutEcho && { ...withoutEcho, instances: [], kept: [], others: {} };
  const resource = [whole, view(withoutEcho)].find(fits) ?? view(bare);
  const omitted = [...(omission("spec user data", scripts.length) ?? []), ...(resource.omitted ?? [])];
  return { ...withSpecThatFits({ ...resource, omitted: omitted.length > 0 ? omitted : undefined }), complete };
}

/** No spec that is accepted today is this large, but one that an earlier release took may be. */
export function withSpecThatFits<T extends { spec: object; omitted?: Omitted }>(whole: T): T {
  if (fits(whole)) return whole;
  return {
    ...whole,
    spec: {},
    omitted: [...(whole.omitted ?? []), { path: "spec", count: Object.keys(whole.spec).length }],
  };
}

function fits(value: unknown): boolean {
  return bytesInAnswer(value) <= MAX_ANSWER_BYTES;
}

function omittedFrom(stored: ReadBack | undefined, shown: ReadBack | undefined): Omitted | undefined {
  if (!stored || !shown) return undefined;
  const cut = (list: "instances" | "kept"): number =>
    (stored.omitted?.[list] ?? 0) + stored[list].length - shown[list].length;
  const ofOthers = ({ others = {} }: ReadBack): number => Object.values(others).flat().length;
  const all = [
    omission("status.observed", shown.spec ? 0 : Object.keys(stored.spec ?? {}).length),
    omission("status.observed.instances", cut("instances")),
    omission("status.observed.kept_instances", cut("kept")),
    omission("status.fleets instances", (stored.omitted?.others ?? 0) + ofOthers(stored) - ofOthers(shown)),
  ].flatMap((one) => one ?? []);
  return all.length > 0 ? all : undefined;
}

export async function resourceAnswer(
  ports: ViewPorts,
  status: number,
  record: Stored,
  notes?: string[],
): Promise<Answer> {
  const { complete: _, ...resource } = await wholeResource(ports, record);
  return { status, body: { ...resource, notes }, etag: etagOf(record) };
}
