import { setTimeout as sleep } from "node:timers/promises";
import type { Resource } from "../api/model.ts";
import { isAtRest } from "../model/phase.ts";
import type { Kind } from "../spec/kind.ts";
import type { Collection } from "./collection.ts";
import { ApiError, ConnectionError, unlessMissing } from "./errors.ts";

/** How a wait ended. The first three are the settled phases. */
export type Outcome = "active" | "ended" | "failed" | "paused" | "superseded" | "deleted" | "timeout";

export interface Settlement {
  outcome: Outcome;
  /** As last seen; null once it is gone. */
  resource: Resource | null;
}

export interface WaitOptions {
  /** Default: none, since the workflow has its own deadlines. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Called after each read. `outcome` is set on a resource's last one. */
  onPoll?: (submitted: Resource, current: Resource | null, outcome: Outcome | undefined) => void | Promise<void>;
}

/** Above this many resources, one list is cheaper than a request for each. */
export const MAX_POLLED_SINGLY = 8;
const MAX_OUTAGE_MS = 60_000;

/** What became of a submission, or undefined while that is still open. */
export function outcomeOf(submitted: Resource, current: Resource | null): Outcome | undefined {
  // A lower generation is another resource under the same name.
  if (current === null || current.generation < submitted.generation) return "deleted";
  const { phase, observed_generation, paused, failure } = current.status;
  const deleting = submitted.status.phase === "deleting";
  if (phase === "deleting" && !deleting) return "deleted";
  if (phase !== "deleting" && current.generation > submitted.generation) return "superseded";

  if (isAtRest(phase) && observed_generation === current.generation) return phase;
  if (paused) return "paused";
  return deleting && failure?.generation === current.generation ? "failed" : undefined;
}

/** Quick while a result is likely, then a fiftieth of the time waited so far. A slow answer means a busy API. */
export function pollDelayMs(elapsedMs: number, lastPollMs: number): number {
  return Math.min(5000, Math.max(150, elapsedMs / 50, 2 * lastPollMs));
}

export function keyOf({ kind, name }: { kind: Kind; name: string }): string {
  return `${kind}/${name}`;
}

async function listAll(collections: Iterable<Collection>): Promise<Map<string, Resource>> {
  const listed = new Map<string, Resource>();
  for (const collection of collections) {
    for await (const resource of collection.list()) listed.set(keyOf(resource), resource);
  }
  return listed;
}

function isOutage(error: unknown): boolean {
  return error instanceof ConnectionError || (error instanceof ApiError && error.status >= 429);
}

export async function waitForAll(
  collectionOf: (kind: Kind) => Collection,
  submissions: readonly Resource[],
  { timeoutMs = Number.POSITIVE_INFINITY, signal, onPoll }: WaitOptions = {},
): Promise<Settlement[]> {
  const waits = submissions.map((submitted) => ({
    submitted,
    current: submitted as Resource | null,
    outcome: undefined as Outcome | undefined,
  }));

  async function poll(open: typeof waits): Promise<void> {
    const many = open.length > MAX_POLLED_SINGLY;
    const listed = await listAll(new Set(many ? open.map(({ submitted }) => collectionOf(submitted.kind)) : []));
    for (const wait of open) {
      const { submitted } = wait;
      const seen = listed.get(keyOf(submitted));
      // A list may lag, so only a direct read proves that something is gone.
      wait.current =
        seen && seen.generation >= submitted.generation
          ? seen
          : ((await unlessMissing(collectionOf(submitted.kind).get(submitted.name)))?.resource ?? null);
      const outcome = outcomeOf(submitted, wait.current);
      await onPoll?.(submitted, wait.current, outcome);
      wait.outcome = outcome;
    }
  }

  const startedAt = Date.now();
  let answeredAt = startedAt;
  for (let open = waits; open.length > 0; ) {
    const askedAt = Date.now();
    try {
      await poll(open);
      answeredAt = Date.now();
    } catch (error) {
      // The work goes on without us, so a short outage is no reason to report a failure.
      if (!isOutage(error) || Date.now() - answeredAt > MAX_OUTAGE_MS) throw error;
    }
    open = open.filter((wait) => wait.outcome === undefined);
    const elapsedMs = Date.now() - startedAt;
    if (open.length === 0 || elapsedMs >= timeoutMs) break;
    await sleep(Math.min(pollDelayMs(elapsedMs, Date.now() - askedAt), timeoutMs - elapsedMs), undefined, { signal });
  }
  return waits.map(({ outcome = "timeout", current }) => ({ outcome, resource: current }));
}
