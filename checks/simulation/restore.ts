// Puts a backup from the middle of the storm in the table's place, and goes through the runbook, or resumes blindly.
// The records are now untrue, so all is judged from the simulator.
import type { Resource } from "../../src/api/model.ts";
import type { Item } from "../../src/runtime/table.ts";
import { type Call, isEc2Write, nameOf } from "./call.ts";
import { MINUTE, sleep } from "./clock.ts";
import type { Holding } from "./ledger.ts";
import { type Shape, specOf } from "./specs.ts";
import type { World } from "./world.ts";

export async function restore(world: World, backup: readonly Item[], followsRunbook: boolean): Promise<void> {
  const { platform, timeline } = world;
  const serving = new Map<Shape, Holding | undefined>();
  for (const shape of world.shapes) {
    const holding = world.ledger.behind((await read(world, shape))?.status.id ?? "sfr-");
    serving.set(shape, holding?.live ? holding : undefined);
  }
  const fail = (message: string): void => timeline.fail("restore", message);
  const running = (): string[] =>
    [...serving.values()].flatMap((one) => (one ? world.ledger.running(one) : [])).map(({ id }) => id);
  const known = backup.map(({ body }) => String(body)).join();
  const before = running().filter((id) => isOfKnownVersion(world, id, known));

  timeline.fault("table restored", followsRunbook ? "and the runbook is followed" : "and resumed blindly");
  world.watcher = (call) => isEc2Write(call) && fail(`${nameOf(call.run)} sent ${call.action} before anyone resumed.`);
  platform.table.restore(backup);
  await scanFor(world, 2);
  if (followsRunbook) for (const [shape, holding] of serving) await putRight(world, shape, holding);

  world.watcher = (call: Call) => {
    if (!isEc2Write(call)) return;
    timeline.add("ec2", `${call.action} by ${nameOf(call.run)}`);
    const holding = [...serving.values()].find((one) => one?.shape.resource === call.run.resource);
    const isUnknown = holding?.live && !known.includes(holding.token) && !holding.meddled.has("tags");
    if (call.action.startsWith("Request") && (followsRunbook || isUnknown))
      fail(`${call.run.resource} got a second fleet.`);
  };
  await send(world, "POST", "/resume");
  await scanFor(world, followsRunbook ? 8 : 3);
  if (!followsRunbook) return;
  const lost = before.find((id) => !running().includes(id));
  if (lost) fail(`${lost} served before the restore, and was ended.`);
  for (const [shape, holding] of serving) {
    const { id, phase } = (await read(world, shape))?.status ?? {};
    if (id !== holding?.id || (holding && phase !== "active"))
      fail(`${shape.resource} is ${phase} as ${id}, and ${holding?.id} should serve.`);
  }
}

/** An instance of a deleted template version that the backup never heard of cannot be told from an outdated one. */
function isOfKnownVersion({ platform: { simulator } }: World, id: string, known: string): boolean {
  const { tags = {} } = simulator.instance(id) ?? {};
  const [template, number] = [tags["aws:ec2launchtemplate:id"], Number(tags["aws:ec2launchtemplate:version"])];
  const exists = simulator
    .templates()
    .some((one) => one.id === template && one.versions.some((each) => each.number === number));
  return !template || exists || new RegExp(`"id":"${template}","versions":\\[[^\\]]*"number":${number}\\b`).test(known);
}

/** What runs is imported under its own name, its file is applied, and what does not run is deleted again. */
async function putRight(world: World, shape: Shape, holding: Holding | undefined): Promise<void> {
  const wish = world.submissions.intent(shape.resource)?.revisions.at(-1);
  if (!holding || !wish) {
    await send(world, "DELETE", pathOf(shape));
    return void (await send(world, "POST", `${pathOf(shape)}/resume`));
  }
  const answers = [
    await send(world, "POST", `${pathOf(shape)}/import`, { id: holding.id }),
    await send(world, "PUT", pathOf(shape), specOf(shape, wish)),
    await send(world, "POST", `${pathOf(shape)}/resume`),
  ];
  if ((await read(world, shape))?.status.capacity?.override)
    answers.push(await send(world, "POST", `${pathOf(shape)}/scale`, { clear: true }));
  const refused = answers.find(({ status }) => status >= 300);
  if (refused) world.timeline.fail("restore", `A step of the runbook was refused: ${refused.body}`);
}

/** The runbook keeps what serves only where that is what the user's file says, and nobody has meddled with it since. */
export async function suitsTheRunbook(world: World): Promise<boolean> {
  const resources = await Promise.all(world.shapes.map((shape) => read(world, shape)));
  const isClean = ({ status }: Resource): boolean =>
    status.phase === "active" &&
    // An override is in no file, so whoever set one must set it again.
    !status.capacity?.override &&
    // With no instance to show them, an import may miss the instances' tags, and the empty fleet is then replaced.
    status.observed?.fulfilled_capacity !== 0 &&
    status.conditions.every(({ type, status }) => type !== "Drifted" || status === "False");
  // Applying the file after an import may refresh the instances, which sick ones never pass.
  const isSick = ({ resource }: Shape): boolean => world.submissions.intent(resource)?.revisions.at(-1)?.sick === true;
  return !world.shapes.some(isSick) && resources.every((resource) => !resource || isClean(resource));
}

async function scanFor({ platform }: World, minutes: number): Promise<void> {
  for (let minute = 0; minute < minutes; minute++) {
    await platform.cloud.scan();
    await sleep(MINUTE);
  }
}

function pathOf({ resource }: Shape): string {
  return `/${resource.replace("/", "s/")}`;
}

async function read({ platform }: World, shape: Shape): Promise<Resource | undefined> {
  const { status, body } = await platform.cloud.gateway({ method: "GET", url: pathOf(shape) });
  return status === 200 ? JSON.parse(body.toString()) : undefined;
}

async function send(
  { platform, timeline }: World,
  method: string,
  url: string,
  body?: object,
): Promise<{ status: number; body: unknown }> {
  const answer = await platform.cloud.gateway({ method, url, body: body && JSON.stringify(body) });
  timeline.add("user", `${method} ${url} is answered ${answer.status}`);
  return answer;
}
