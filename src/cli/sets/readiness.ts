// Waits until resources could take over from others. `active` is not enough: a first create is held to no health check.
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { Health, Resource } from "../../api/model.ts";
import { messageOf } from "../../client/errors.ts";
import { keyOf, pollDelayMs } from "../../client/waiting.ts";
import { sum } from "../../lib/collections.ts";
import { SLACK } from "../../model/capacity.ts";
import { type Context, PARALLELISM } from "../context.ts";
import { styled } from "../terminal.ts";

/** Each look costs several calls to AWS. */
const MIN_POLL_MS = 1000;

/** By instance id, how long we had waited when it was first seen healthy without a break since. */
export type HealthySince = ReadonlyMap<string, number>;

export interface Look {
  healthySince: HealthySince;
  /** Absent if it is ready. */
  unready?: { why: string; isFinal: boolean };
}

export function judgeHealth(health: Health, generation: number, before: HealthySince, waitedMs: number): Look {
  const healthySince = new Map(health.healthy.map(({ id }) => [id, before.get(id) ?? waitedMs]));
  const not = (why: string, isFinal = false): Look => ({
    healthySince,
    unready: { why, isFinal: isFinal || waitedMs >= health.ready_timeout_seconds * 1000 },
  });
  if (health.generation !== generation) return not("Someone else has changed it since this apply.", true);
  if (health.obstacle) return not(health.obstacle.message, health.obstacle.lasting);

  const isWarm = ({ id }: { id: string }): boolean =>
    waitedMs >= (healthySince.get(id) ?? waitedMs) + health.warmup_seconds * 1000;
  const warm = health.healthy.filter(isWarm);
  const ready = sum(warm.map(({ units }) => units));
  if (ready + SLACK >= health.floor) return { healthySince };
  const cold = health.healthy.length - warm.length;
  const shortfall = `${Number(ready.toFixed(6))} of the ${health.floor} units that it needs are ready.`;
  return not([shortfall, ...health.problems, ...(cold > 0 ? [`${cold} still warming up.`] : [])].join(" "));
}

/** Answers why not, or nothing just after one round of reads has shown them all ready. */
export async function awaitReadiness(
  { client, terminal }: Context,
  resources: readonly Resource[],
  timeoutMs: number,
): Promise<string | undefined> {
  const startedAt = Date.now();
  const looks = new Map<Resource, Look>();

  async function lookAt(resource: Resource): Promise<void> {
    const last = looks.get(resource);
    const before = last?.healthySince ?? new Map();
    const look = await client
      .of(resource.kind)
      .health(resource.name)
      .then(
        (health) => judgeHealth(health, resource.generation, before, Date.now() - startedAt),
        (error): Look => ({
          healthySince: before,
          unready: { why: `Its health could not be read: ${messageOf(error)}`, isFinal: true },
        }),
      );
    if (look.unready && look.unready.why !== last?.unready?.why)
      terminal.tell([[styled("dim", `${keyOf(resource)}  `), `The prune waits: ${look.unready.why}`]]);
    looks.set(resource, look);
  }

  for (let asked = resources; ; ) {
    const askedAt = Date.now();
    await pMap(asked, lookAt, { concurrency: PARALLELISM });
    const unready = asked.filter((one) => looks.get(one)?.unready);
    if (unready.length === 0 && asked.length === resources.length) return undefined;
    const waitedMs = Date.now() - startedAt;
    const culprit = unready.find((one) => waitedMs >= timeoutMs || looks.get(one)?.unready?.isFinal);
    if (culprit) return `${keyOf(culprit)} is not ready. ${looks.get(culprit)?.unready?.why}`;
    // The others were ready when last asked, which may be long ago by now.
    asked = unready.length > 0 ? unready : resources;
    const pauseMs = Math.max(MIN_POLL_MS, pollDelayMs(waitedMs, Date.now() - askedAt));
    if (unready.length > 0) await sleep(Math.min(pauseMs, timeoutMs - waitedMs));
  }
}
