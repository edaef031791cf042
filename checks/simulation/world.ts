// Puts the platform together with the invariants that watch it.

import { hasBeenReady } from "../../src/model/fleet.ts";
import { servingOf } from "../../src/model/resource.ts";
import type { FoundScaling } from "../../src/model/scaling.ts";
import { type Call, type Effect, isEc2Write, isTableWrite, recordOf } from "./call.ts";
import { type Climate, chooseClimate } from "./climate.ts";
import type { Dice } from "./dice.ts";
import { Faults } from "./faults.ts";
import { checkKnown, checkRequest } from "./invariants/fleets.ts";
import { checkOutput } from "./invariants/output.ts";
import { hasAlarms } from "./invariants/scaling.ts";
import { Service } from "./invariants/service.ts";
import { Submissions } from "./invariants/submissions.ts";
import { askedOf, checkSurge } from "./invariants/surge.ts";
import { Templates } from "./invariants/templates.ts";
import { actOf, checkWrite } from "./invariants/writes.ts";
import { runJobs } from "./jobs.ts";
import { type Act, type Holding, Ledger } from "./ledger.ts";
import { Platform } from "./platform.ts";
import { Records } from "./records.ts";
import { SABOTAGES, type Sabotage } from "./sabotage.ts";
import { chooseShape, owning, type Shape } from "./specs.ts";
import { steered } from "./steering.ts";
import type { Timeline } from "./timeline.ts";

export interface World {
  climate: Climate;
  shapes: Shape[];
  timeline: Timeline;
  faults: Faults;
  platform: Platform;
  ledger: Ledger;
  records: Records;
  submissions: Submissions;
  service: Service;
  templates: Templates;
  /** The lives, by uid, whose record has held scaling that someone else attached, and its first copy or a whole one. */
  foundScaling: Map<string, FoundScaling>;
  /** From now on, any work is a fault. */
  mustBeQuiet: boolean;
  /** Sees every call in the place of the invariants, which cannot follow a table that has been restored. */
  watcher?: (call: Call) => void;
}

export function createWorld(dice: Dice, timeline: Timeline, sabotage: Sabotage | undefined): World {
  const climate = chooseClimate(dice);
  const faults = new Faults(climate, dice.split(), timeline);
  const platform = new Platform({
    climate,
    faults,
    timeline,
    dice: dice.split(),
    intercept: (call, perform) => watch(world, call, sabotage ? (sent) => SABOTAGES[sabotage](sent, perform) : perform),
    onLog: (line) => checkOutput(timeline, "a log line", line),
  });
  const world: World = {
    climate,
    shapes: (dice.chance(0.2) ? ["web", "jobs"] : ["web"]).map((name) => chooseShape(dice, name)),
    timeline,
    faults,
    platform,
    ledger: new Ledger(platform.simulator),
    records: new Records(timeline),
    submissions: new Submissions(timeline),
    service: new Service(() => world),
    templates: new Templates(() => world),
    foundScaling: new Map(),
    mustBeQuiet: false,
  };
  platform.simulator.onChange(({ instanceIds }) => world.watcher || world.service.follow(instanceIds));
  platform.simulator.onChange(({ fleetIds }) => world.watcher || fleetIds.length === 0 || world.templates.follow());
  runJobs(world, dice.split());
  const steering = dice.split();
  world.shapes = world.shapes.map((shape) => steered(steering, shape));
  platform.simulator.control.setBehaviour({
    scalingAfterCancel: steering.pick(["kept", "dropped"]),
    fillScalingDefaults: steering.chance(0.5),
    deleteAlarmsReportsUnknown: steering.chance(0.5),
  });
  const templates = dice.split();
  world.shapes = world.shapes.map((shape) => owning(templates, shape));
  platform.simulator.control.setBehaviour({
    versionDeleteRefusesUnknownTemplate: templates.chance(0.5),
    unknownTemplateCode: templates.pick(["fleet", "template"]),
  });
  return world;
}

function watch(world: World, call: Call, perform: Effect): unknown {
  const { timeline } = world;
  if (world.watcher) {
    world.watcher(call);
    return perform(call);
  }
  // Thrown on, a check's own error would pass for one more fault of AWS.
  const guarded = <T>(check: () => T): T | undefined => {
    try {
      return check();
    } catch (error) {
      timeline.fail("harness", error instanceof Error ? String(error.stack) : String(error));
      return undefined;
    }
  };
  if (world.mustBeQuiet) guarded(() => checkQuiet(world, call));
  // An import tags a fleet that is not ours yet.
  if (!isEc2Write(call) || call.run.function === "api-import") {
    const answer = perform(call);
    guarded(() => checkRecords(world, call, answer));
    return answer;
  }
  const targets = guarded(() => checkWrite(world, call)) ?? [];
  const [target] = targets;
  const resource = call.run.resource ?? target?.shape.resource;
  const act = resource === undefined ? undefined : actOf(world, call, resource);
  const asked = target ? askedOf(world, target) : 0;
  try {
    if (call.action.includes("LaunchTemplate")) return world.templates.watch(call, () => perform(call));
    const answer = world.service.during(act, () => perform(call));
    guarded(() => {
      const made = call.action.startsWith("Request") ? checkRequest(world, call, answer) : undefined;
      // Registering moves the capacity into the bounds.
      const isMoved = call.action === "RegisterScalableTarget" && target && askedOf(world, target) !== asked;
      if (target && (isOurResize(call, target, act) || isMoved)) target.lastResize = act;
      if (target && call.action.startsWith("Cancel") && !target.live) target.cancelledByUs = true;
      const raised = made ?? (target && askedOf(world, target) > asked ? target : undefined);
      if (made) world.templates.follow();
      if (raised && act) checkSurge(world, raised, act);
    });
    return answer;
  } catch (error) {
    timeline.add("ec2", `  refused: ${error}`);
    throw error;
  }
}

/** A call that sets no target only lets an outsider's scale-in go ahead, if that came after the read behind the call. */
function isOurResize({ action, args }: Call, { resizedOutsideAt = 0 }: Holding, act: Act | undefined): boolean {
  const { TargetCapacity } = args[0] as { TargetCapacity?: number };
  return (
    action === "ModifySpotFleetRequest" && (TargetCapacity !== undefined || resizedOutsideAt < (act?.shownAt ?? 0))
  );
}

function checkRecords(world: World, call: Call, answer: unknown): void {
  const rewrite = world.records.follow(call, answer);
  if (!rewrite) return;
  const serving = rewrite.after && servingOf(rewrite.after);
  const shape = world.shapes.find(({ resource }) => resource === rewrite.resource);
  // An imported fleet is the one that the user's first spec, which follows the import's, asks for.
  if (serving && shape && !rewrite.before && rewrite.after) {
    world.ledger.add({ id: serving.id, shape, uid: rewrite.after.uid, token: serving.token, generation: 2 });
    world.service.follow(world.platform.simulator.instances().map(({ id }) => id));
  }
  const holding = serving && world.ledger.behind(serving.id);
  if (holding) Object.assign(holding, { hasServed: true, wasReady: holding.wasReady || hasBeenReady(serving) });
  const { uid = "", foundScaling } = rewrite.after ?? {};
  if (foundScaling?.id && (hasAlarms(foundScaling) || !world.foundScaling.has(uid)))
    world.foundScaling.set(uid, foundScaling);
  world.submissions.follow(call.run, rewrite);
  checkKnown(world, rewrite.resource);
}

// One item each, for the whole stack. The second forgets a reclaimed instance an hour after its end.
const SHARED = ["scan", "interruptions"];

/** A step works for one resource. The scan names it in an item's key or an execution's name. */
function isAbout(call: Call, resource: string): boolean {
  if (call.run.resource !== undefined) return call.run.resource === resource;
  const { pk = "", name = "" } = (call.args[0] ?? {}) as { pk?: string; name?: string };
  if (call.action === "StartExecution") return resource.endsWith(`/${name.replace(/-\w+$/, "")}`);
  // An entry of the timeline is always followed by a write of its record.
  return (
    recordOf(call) === resource || [`${resource.replace("/", "#")}#`, "timeline#"].some((one) => pk.startsWith(one))
  );
}

function checkQuiet({ timeline, shapes, records }: World, call: Call): void {
  // A first fleet that has never been healthy is looked at again every five minutes, and a lasting shortfall gets one alert.
  const isAiling = shapes.some(({ resource }) => {
    if (!isAbout(call, resource)) return false;
    const record = records.current(resource)?.record;
    const serving = record && servingOf(record);
    return serving?.probation?.last?.problems.length || (serving?.timeline.shortSince && !record?.alerted);
  });
  if (isAiling && !isEc2Write(call)) return;
  const partition = isTableWrite(call) ? (call.args[0] as { pk: string }).pk : undefined;
  if (isEc2Write(call) || call.action === "StartExecution" || (partition !== undefined && !SHARED.includes(partition)))
    timeline.fail("quiet", `With nothing to do, ${call.run.function} made the call ${call.action} ${partition ?? ""}`);
}
