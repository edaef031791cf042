// What users do, through the HTTP API.
import { type Resource, servingOf } from "../../src/model/resource.ts";
import { SECOND, sleep } from "./clock.ts";
import type { Dice } from "./dice.ts";
import { isSick } from "./invariants/convergence.ts";
import type { Command } from "./invariants/submissions.ts";
import { REQUEST_HEADER } from "./sandboxes.ts";
import { firstWish, type Shape, STRATEGIES, specOf, TAG_KEYS, type Wish } from "./specs.ts";
import type { World } from "./world.ts";

const WEIGHTS = {
  replace: 7,
  resize: 4,
  retag: 2,
  "edit version": 2,
  "edit excess policy": 1,
  "edit drift policy": 1,
  "submit a missing image": 1,
  "submit a sick image": 2,
  resubmit: 1,
  delete: 3,
  taint: 2,
  rollback: 2,
  pause: 2,
  "pause all": 1,
  reconcile: 1,
} as const;

type Action = keyof typeof WEIGHTS;

export async function send(world: World, shape: Shape, label: string, command: Command): Promise<void> {
  const { timeline, submissions, platform } = world;
  const { verb } = command;
  const number = submissions.open(shape.resource, command);
  const body = bodyOf(shape, command);
  const detail = JSON.stringify(verb === "put" ? command.wish : body) ?? "";
  timeline.count("user actions", label);
  timeline.add("user", `#${number} ${label} ${shape.resource} ${detail}`);

  const path = `/${shape.resource.replace("/", "s/")}`;
  const answer = await platform.cloud.gateway({
    ...(verb === "put" || verb === "delete"
      ? { method: verb.toUpperCase(), url: path }
      : { method: "POST", url: `${path}/${verb}` }),
    headers: { "content-type": "application/json", [REQUEST_HEADER]: String(number) },
    body: body && JSON.stringify(body),
  });
  timeline.count("API answers", String(answer.status));
  timeline.add("user", `#${number} is answered ${answer.status}`);
  const hasExpired = Date.now() >= (shape.expiresAt ?? Number.POSITIVE_INFINITY);
  if (verb === "put" && answer.status >= 400 && answer.status < 500 && !hasExpired)
    timeline.fail("harness", `A valid spec was refused: ${answer.body}`);
  submissions.close(number, answer.status);
}

function bodyOf(shape: Shape, command: Command): object | undefined {
  if (command.verb === "put") return specOf(shape, command.wish);
  if (command.verb === "import")
    return { id: command.id, ...(shape.autoscaled && { ignore_changes: ["target_capacity"] }) };
  if (command.verb === "scale") {
    const { total, durationMs } = command;
    return total === undefined
      ? { clear: true }
      : { target_capacity: total, duration: durationMs && `${durationMs / SECOND}s` };
  }
  return command.verb === "rollback" ? { generation: command.generation } : undefined;
}

export async function turnSwitch({ timeline, platform }: World, verb: "pause" | "resume"): Promise<void> {
  timeline.count("user actions", `${verb} all`);
  const { status } = await platform.cloud.gateway({ method: "POST", url: `/${verb}` });
  timeline.add("user", `${verb} all is answered ${status}`);
}

/** Takes over another tool's fleet, and applies the spec that the user keeps for it. Both are tried until they land. */
export async function adopt(world: World, shape: Shape, wish: Wish, id: string): Promise<void> {
  const generation = (): number => world.submissions.intent(shape.resource)?.revisions.length ?? 0;
  while (generation() < 2) {
    if (generation() === 0)
      await send(world, shape, "import", { verb: "import", wish: { ...wish, imported: true }, id });
    else await send(world, shape, "apply after an import", { verb: "put", wish });
    await sleep(generation() === 0 ? 30 * SECOND : SECOND);
  }
}

/**
 * Does what is left to a person, and answers whether there was anything: a rollout that failed its health gates is not
 * tried again by itself, and a sick image that had nothing to go back to stays.
 */
export async function putRight(world: World, shape: Shape): Promise<boolean> {
  const intent = world.submissions.intent(shape.resource);
  const wish = intent?.revisions.at(-1);
  if (!wish || intent?.deleting) return false;
  const record = world.records.current(shape.resource)?.record;
  if (record && (await seeToStrangers(world, shape, record))) return true;
  const reason = record?.failure?.reason;
  const servesSick = world.ledger.of(shape.resource).some((one) => one.hasServed && isSick(world, one));
  const failedGate = !wish.sick && (reason === "Unhealthy" || reason === "AlarmFiring");
  const isHeldBack = record?.fleets.some((fleet) => fleet.state === "cancelling" && !fleet.observed) === true;
  if (!servesSick && !failedGate && !isHeldBack) return false;
  await send(world, shape, "apply again", { verb: "put", wish: { ...wish, broken: false, sick: false } });
  return true;
}

/** The status asks for these: a copy with our tags is cancelled, and a fleet that EC2 never showed is given up. */
async function seeToStrangers(world: World, shape: Shape, record: Resource): Promise<boolean> {
  const { simulator } = world.platform;
  const serving = servingOf(record);
  if ([record.failure, record.backoffs.recreate].some((failure) => failure?.reason === "AlreadyRunning")) {
    const copies = simulator.fleets().filter(({ id, tags }) => tags["spotkeeper:name"] && !world.ledger.behind(id));
    const SpotFleetRequestIds = copies.map(({ id }) => id);
    if (copies.length > 0) simulator.call("CancelSpotFleetRequests", { SpotFleetRequestIds, TerminateInstances: true });
  }
  if (serving?.problem?.reason !== "FleetNotShown" || serving.observed) return false;
  await send(world, shape, "taint", { verb: "taint" });
  return true;
}

export function act(world: World, dice: Dice, shape: Shape): Promise<void> {
  const intent = world.submissions.intent(shape.resource);
  const last = intent?.revisions.at(-1);
  if (!intent || !last) {
    const label = world.ledger.of(shape.resource).length > 0 ? "recreate" : "create";
    return send(world, shape, label, { verb: "put", wish: firstWish(dice, shape) });
  }
  if (intent.paused && dice.chance(0.4)) return send(world, shape, "resume", { verb: "resume" });

  if (world.records.stackPausedSince !== undefined && dice.chance(0.5)) return turnSwitch(world, "resume");

  const action = dice.weighted(shape.ownsTemplate ? { ...WEIGHTS, "edit version": 12 } : WEIGHTS);
  if (action === "pause all") return turnSwitch(world, "pause");
  if (action === "delete" || action === "taint" || action === "pause" || action === "reconcile")
    return send(world, shape, action, { verb: action });
  if (action === "rollback") {
    // Nobody wants the import's own spec back: it has none of their policy.
    const first = intent.revisions[0]?.imported ? 2 : 1;
    const generation = first > 1 || dice.chance(0.5) ? dice.between(first, intent.revisions.length) : undefined;
    return send(world, shape, action, { verb: action, generation });
  }
  const wish = { ...last, broken: false, sick: false, ...edit(world, dice, shape, action, last) };
  return send(world, shape, action, { verb: "put", wish });
}

/** Changes only what shows in this shape's spec, so that two wishes are equal just when their specs are. */
function edit({ climate }: World, dice: Dice, shape: Shape, action: Action, last: Wish): Partial<Wish> {
  const isFleet = shape.style !== "instance";
  const resized = isFleet ? { capacity: dice.between(shape.jobMs ? 1 : shape.onDemand, shape.batches ? 6 : 4) } : {};
  switch (action) {
    case "replace":
      return { model: (last.model + dice.between(1, 2)) % STRATEGIES.length, ...(dice.chance(0.3) && resized) };
    case "resize":
      return resized;
    case "retag":
      return {
        tags: Object.fromEntries(TAG_KEYS.filter(() => dice.chance(0.6)).map((key) => [key, dice.pick(["a", "b"])])),
      };
    case "edit version":
      return { version: shape.ownsTemplate ? 1 + ((last.version + dice.between(0, 1)) % 3) : 3 - last.version };
    case "edit excess policy":
      // Where EC2 does not keep the policy that a Modify names, no reconciler could reach it.
      return isFleet && !shape.fallback && !shape.jobMs && climate.behaviour.modifyKeepsExcessPolicy
        ? { keepsExcess: !last.keepsExcess }
        : {};
    case "edit drift policy":
      return { policy: last.policy === "heal" ? "report" : "heal" };
    case "submit a missing image":
      return { broken: shape.style !== "template" || shape.ownsTemplate === true };
    case "submit a sick image":
      return { sick: shape.style !== "template" || (shape.ownsTemplate === true && shape.refreshes) };
    default:
      return {};
  }
}
