// Whether EC2 has come to what users last asked for.
import { isDeepStrictEqual } from "node:util";
import type { Resource } from "../../../src/api/model.ts";
import { isOutgoing } from "../../../src/model/fleet.ts";
import type { Holding } from "../ledger.ts";
import { imageOf, ownedLaunchOf, type Shape, SICK_IMAGE, STRATEGIES, scriptOf, TAG_KEYS, type Wish } from "../specs.ts";
import type { Violation } from "../timeline.ts";
import type { World } from "../world.ts";
import { findLeakedScaling, findUnscaled, steeredCapacity } from "./scaling.ts";
import { askedOf } from "./surge.ts";

interface Comparison {
  what: string;
  actual: unknown;
  wanted: unknown;
  /** The outside edit that can explain a difference under `drift_policy: report`. */
  excuse?: "capacity" | "tags" | "instance tags";
}

function unsettled(message: string): Violation {
  return { invariant: "converges", message };
}

/** What is still wrong with a name, if anything is. */
export async function findUnfinished(world: World, shape: Shape): Promise<Violation | undefined> {
  const wish = world.submissions.intent(shape.resource)?.revisions.at(-1);
  return (await findUnapplied(world, shape)) ?? world.templates.findLeftover(shape, wish);
}

async function findUnapplied(world: World, shape: Shape): Promise<Violation | undefined> {
  const { resource: name } = shape;
  const answer = await world.platform.cloud.gateway({ method: "GET", url: `/${name.replace("/", "s/")}` });
  const intent = world.submissions.intent(name);
  const wish = intent?.revisions.at(-1);
  if (!intent || !wish || intent.deleting)
    return answer.status === 404 ? findLeak(world, name, undefined) : unsettled(`${name} is not deleted.`);
  if (answer.status !== 200) return unsettled(`Reading ${name} answers ${answer.status}.`);

  const { status }: Resource = JSON.parse(answer.body.toString());
  const summary = `${name} is ${status.phase} at generation ${status.observed_generation} of ${intent.revisions.length}`;
  if (status.observed_generation !== intent.revisions.length) return unsettled(`${summary}.`);
  const holding = world.ledger.of(name).find(({ id }) => id === status.id);
  const drifted = status.conditions.some(({ type, status }) => type === "Drifted" && String(status) === "True");
  const reports = wish.policy === "report" && drifted;

  if (status.conditions.some(({ type }) => type === "Contested")) return unsettled(`${summary}, and still contested.`);
  if (status.failure?.reason === "AlreadyRunning" && status.failure.retry_at !== null)
    return unsettled(`${summary}, and waits for a copy to go.`);
  const { fleets = [], backoffs } = world.records.current(name)?.record ?? {};
  if (fleets.some((one) => one.role === "serving" && one.problem?.reason === "FleetNotShown"))
    return unsettled(`${summary}, and waits for its fleet to show.`);
  if (wish.broken && !holding?.live && (backoffs?.recreate?.retryAt ?? 0) > Date.now())
    return unsettled(`${summary}, and is yet to be healed.`);
  if (shape.jobMs || shape.expiresAt) return findUnended(world, shape, status, holding);

  if (holding?.live && world.templates.launchOf(holding) && !world.templates.canLaunch(holding)) {
    const isReported = reports && world.templates.meddledWith.has(shape) && !status.failure?.retry_at;
    // A fleet that it was to take over from rightly keeps its instances meanwhile.
    return isReported ? undefined : unsettled(`${summary}, and ${holding.id} has no template.`);
  }

  const wasTakenBack = wish.sick && holding !== undefined && !isSick(world, holding);
  if (wasTakenBack && status.failure?.retry_at) return unsettled(`${summary}, and is to be tried again.`);
  if (wish.broken || wasTakenBack || (reports && holding && !holding.live && holding.meddled.has("life")))
    return status.phase === "failed" ? findLeak(world, name, holding) : unsettled(`${summary}, and should be failed.`);
  if (status.phase !== "active") return unsettled(`${summary}: ${JSON.stringify(status.conditions)}`);
  if (!holding?.fulfilled) return unsettled(`${summary}, and ${status.id} is not fulfilled.`);
  if (holding.generation < intent.taintedAt) return unsettled(`${holding.id} was tainted and still serves.`);

  const wrong = compare(world, holding, wish).find(
    ({ actual, wanted, excuse }) =>
      !isDeepStrictEqual(actual, wanted) && !(reports && excuse && holding.meddled.has(excuse)),
  );
  if (!wrong)
    return (
      findLeak(world, name, holding) ??
      findUnlisted(world, status, holding) ??
      findUnscaled(world, holding, status, reports)
    );
  const [actual, wanted] = [wrong.actual, wrong.wanted].map((value) => JSON.stringify(value));
  return unsettled(`${summary}, but ${wrong.what} of ${holding.id} is ${actual} and should be ${wanted}.`);
}

/** Its time comes, or its jobs end. An edit may have failed on the way, but none is still being tried. */
function findUnended(
  world: World,
  { resource, jobMs }: Shape,
  status: Resource["status"],
  holding?: Holding,
): Violation | undefined {
  // EC2 cannot give a one-time fleet another template, so the most that can be done is to say so.
  const hasNoTemplate = holding?.live && world.templates.launchOf(holding) && !world.templates.canLaunch(holding);
  const isStranded = jobMs && hasNoTemplate && status.conditions.some(({ reason }) => reason === "TemplateDeleted");
  const hasStopped =
    (isStranded && !status.failure?.retry_at) || (status.phase === "failed" && status.failure?.retry_at === null);
  if (status.phase !== "ended" && !hasStopped)
    return unsettled(`${resource} is ${status.phase}, and should have ended.`);
  if (holding?.hasInstances && holding.live) return unsettled(`${holding.id} still has instances.`);
  return findLeak(world, resource, holding);
}

function findUnlisted({ ledger }: World, status: Resource["status"], serving: Holding): Violation | undefined {
  const listedFor = (fleet: Holding): string[] =>
    [status.observed?.kept_instances, status.fleets.find(({ id }) => id === fleet.id)?.instances].flatMap(
      (instances = []) => instances.map(({ id }) => id),
    );
  const kept = ledger.of(serving.shape.resource).filter((one) => one !== serving && one.uid === serving.uid);
  const [unlisted] = kept.flatMap((one) => ledger.running(one).filter(({ id }) => !listedFor(one).includes(id)));
  return (
    unlisted && { invariant: "no-leak", message: `${unlisted.id} was left running, and the status does not list it.` }
  );
}

export function isSick({ submissions, templates, ledger }: World, holding: Holding): boolean {
  const { shape, generation, live, hasInstances } = holding;
  // Its image changes in place.
  if (shape.ownsTemplate) {
    const images = ledger.running(holding).map(({ imageId }) => imageId);
    return [live && templates.launchOf(holding)?.ami, ...images].includes(SICK_IMAGE);
  }
  return (live || hasInstances) && submissions.intent(shape.resource)?.revisions[generation - 1]?.sick === true;
}

function findLeak(world: World, resource: string, serving: Holding | undefined): Violation | undefined {
  const { ledger, records } = world;
  const wish = world.submissions.intent(resource)?.revisions.at(-1);
  const isShrunk =
    wish?.policy === "report" && serving?.meddled.has("capacity") && askedOf(world, serving) < wish.capacity;
  // Its successor failed, or died or was shrunk and is not to be healed, so cancelling it would be the gap. The record must still list it.
  const isSpared = ({ id, hasInstances, wasReady }: Holding): boolean =>
    (wasReady || hasInstances) &&
    (!serving?.live || isShrunk === true) &&
    records
      .current(resource)
      ?.record.fleets.filter(isOutgoing)
      .some((fleet) => fleet.id === id) === true;
  const isKept = ({ shape, live, hasServed }: Holding): boolean => shape.keepsInstances && hasServed && !live;
  const leak = ledger
    .of(resource)
    .find((one) => one !== serving && (one.live || ledger.running(one).length > 0) && !isSpared(one) && !isKept(one));
  if (!leak) return findLeakedScaling(world, resource, serving);
  return { invariant: "no-leak", message: `${leak.id} of ${resource} ${leak.live ? "is live" : "has instances"}.` };
}

function compare(world: World, holding: Holding, wish: Wish): Comparison[] {
  const { simulator } = world.platform;
  const { id, shape } = holding;
  const fleet = simulator.fleet(id);
  const tags = (fleet ?? simulator.spotRequests().find((request) => request.id === id))?.tags ?? {};
  const ofTags = (what: string, actual: Record<string, string>, excuse: Comparison["excuse"]): Comparison[] =>
    TAG_KEYS.map((key) => ({ what: `${what} ${key}`, actual: actual[key], wanted: wish.tags[key], excuse }));

  const all = ofTags("the tag", tags, "tags");
  if (holding.meddled.has("foreign tag")) all.push({ what: "a foreign tag", actual: tags.audit, wanted: "yes" });
  for (const instance of shape.style === "template" ? [] : world.ledger.running(holding)) {
    const excuse = "instance tags";
    all.push(
      { what: "the image", actual: instance.imageId, wanted: imageOf(wish) },
      { what: "the user data", actual: atob(instance.userData ?? ""), wanted: scriptOf(wish) },
      { what: "a volume's tag", actual: instance.volumes[0]?.tags.version, wanted: String(wish.version), excuse },
    );
    if (fleet) all.push({ what: "an instance's tag", actual: instance.tags.role, wanted: "server", excuse });
    else all.push(...ofTags("the instance's tag", instance.tags, excuse));
  }
  if (!fleet) return all;

  const { AllocationStrategy, ExcessCapacityTerminationPolicy: excess, LaunchTemplateConfigs } = fleet.config;
  const steered = steeredCapacity(world, holding, fleet.targetCapacity);
  const wantedOnDemand = Math.min(shape.onDemand, steered ?? shape.onDemand);
  all.push(
    { what: "the strategy", actual: AllocationStrategy, wanted: STRATEGIES[wish.model] },
    { what: "keeping excess", actual: excess?.toLowerCase() === "notermination", wanted: wish.keepsExcess },
    { what: "the On-Demand capacity", actual: fleet.onDemandTargetCapacity, wanted: wantedOnDemand },
  );
  const onDemand = world.ledger.running(holding).filter(({ lifecycle }) => lifecycle === "on-demand");
  if (shape.fallback)
    all.push({ what: "the On-Demand count", actual: onDemand.length, wanted: wantedOnDemand, excuse: "capacity" });
  const named = [
    ...(world.submissions.intent(shape.resource)?.revisions.map(({ capacity }) => capacity) ?? []),
    ...world.ledger.of(shape.resource).flatMap(({ outsideTargets }) => outsideTargets),
  ];
  // An autoscaled fleet must at least not be left at a batch's number, which nobody asked for.
  const capacity = shape.autoscaled && named.includes(fleet.targetCapacity) ? fleet.targetCapacity : wish.capacity;
  all.push({ what: "the capacity", actual: fleet.targetCapacity, wanted: steered ?? capacity, excuse: "capacity" });
  for (const { id, ready, ecsStatus, tags, imageId, userData = "" } of wish.sick ? [] : world.ledger.running(holding)) {
    const inService = ready && (shape.attachment !== "cluster" || ecsStatus === "ACTIVE");
    all.push({ what: `the readiness of ${id}`, actual: inService, wanted: true });
    const version = tags["aws:ec2launchtemplate:version"];
    const [actual, wanted] = shape.ownsTemplate
      ? [{ ami: imageId, user_data: atob(userData) }, ownedLaunchOf(wish)]
      : [version, String(wish.version)];
    if (shape.refreshes) all.push({ what: `the version of ${id}`, actual, wanted });
  }
  const version = LaunchTemplateConfigs?.[0]?.LaunchTemplateSpecification?.Version;
  if (shape.ownsTemplate)
    all.push({ what: "the template", actual: world.templates.launchOf(holding), wanted: ownedLaunchOf(wish) });
  else if (shape.style === "template") all.push({ what: "the version", actual: version, wanted: String(wish.version) });
  return all;
}
