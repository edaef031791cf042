import type { Resource } from "../api/model.ts";
import { unlessMissing } from "../client/errors.ts";
import { collect } from "../client/requests.ts";
import { keyOf, MAX_POLLED_SINGLY, type Outcome, type Settlement } from "../client/waiting.ts";
import { same } from "../spec/values.ts";
import type { Context, Target } from "./context.ts";
import { capacityOf, failureOfResource, reasonSpan } from "./format/resource.ts";
import { rolloutSpans } from "./format/rollout.ts";
import { phaseSpan } from "./format/text.ts";
import { type Line, type Span, styled } from "./terminal.ts";

export interface FollowOptions {
  wait: boolean;
  /** In seconds. */
  timeout?: number;
}

export interface Result {
  /** `submitted` when the command did not wait. */
  outcome: Outcome | "submitted";
  ok: boolean;
  message: string;
  resource: Resource | null;
}

/** By resource, the last event that was there before the write. */
export type Cursors = Map<string, number>;

/** Call before the write, so that only what follows from it is shown. Many resources are followed by phase instead. */
export async function markEvents({ client }: Context, targets: readonly Target[], wait: boolean): Promise<Cursors> {
  if (!wait || targets.length > MAX_POLLED_SINGLY) return new Map();
  const marks = targets.map(async (target) => {
    const newest = client.of(target.kind).events(target.name, { order: "desc", pageSize: 1 });
    return [keyOf(target), (await unlessMissing(collect(newest, 1)))?.[0]?.sequence ?? 0] as const;
  });
  return new Map(await Promise.all(marks));
}

export function resumeCommand(resource: Resource): string {
  const { reason } = resource.status.conditions.find(({ type }) => type === "Paused") ?? {};
  const [own, all] = [`\`spotkeeper resume ${keyOf(resource)}\``, "`spotkeeper resume --all`"];
  return reason === "StackPaused" ? all : reason === "PausedWithStack" ? `${own} and ${all}` : own;
}

function judge(submitted: Resource, { outcome, resource }: Settlement): [ok: boolean, message: string] {
  const key = keyOf(submitted);
  if (outcome === "deleted" || resource === null) {
    return submitted.status.phase === "deleting"
      ? [true, "deleted"]
      : [false, "was deleted before this change settled"];
  }
  switch (outcome) {
    case "active":
      return [true, `active (${resource.status.id}, capacity ${capacityOf(resource)})`];
    case "ended":
      return [true, "ended: it has expired or finished, and is not recreated"];
    case "failed": {
      const unfinished = resource.status.rollout?.going_back ? ` Still going back; see \`spotkeeper get ${key}\`.` : "";
      return [false, `failed: ${failureOfResource(resource)}${unfinished}`];
    }
    case "paused":
      return [true, `paused: the change is stored, and reaches EC2 after ${resumeCommand(resource)}`];
    case "superseded":
      return [false, `superseded by generation ${resource.generation}; see \`spotkeeper history ${key}\``];
    case "timeout":
      return [false, `still ${resource.status.phase} at the timeout; the work goes on, see \`spotkeeper get ${key}\``];
  }
}

/** Shows progress on stderr until each submission has an outcome. */
export async function follow(
  { client, terminal }: Context,
  submissions: readonly Resource[],
  cursors: Cursors,
  options: FollowOptions,
): Promise<Result[]> {
  if (!options.wait) {
    return submissions.map((resource) => {
      const message = `${resource.status.phase} (generation ${resource.generation}); not waiting`;
      return { outcome: "submitted", ok: true, message, resource };
    });
  }

  const startedAt = Date.now();
  const phases = new Map(submissions.map((each) => [keyOf(each), each.status.phase]));
  const rollouts = new Map<string, Resource["status"]["rollout"]>();
  let finished = 0;
  const show = (key: string, ...spans: Span[]): void => {
    const elapsed = `${((Date.now() - startedAt) / 1000).toFixed(1)}s`.padStart(7);
    terminal.tell([[styled("dim", `${elapsed}  ${key}  `), ...spans]]);
  };

  function showRollout(key: string, current: Resource | null): void {
    const rollout = current?.status.rollout;
    if (rollout && !same(rollout, rollouts.get(key))) show(key, ...rolloutSpans(rollout));
    rollouts.set(key, rollout);
  }

  async function onPoll(submitted: Resource, current: Resource | null, outcome: Outcome | undefined): Promise<void> {
    const key = keyOf(submitted);
    const after = cursors.get(key);
    if (after === undefined) {
      if (!outcome && current && current.status.phase !== phases.get(key)) show(key, phaseSpan(current.status.phase));
      if (current) phases.set(key, current.status.phase);
      showRollout(key, current);
      if (outcome) show(key, `${outcome} (${++finished} of ${submissions.length} done)`);
      return;
    }
    const events = await unlessMissing(collect(client.of(submitted.kind).events(submitted.name, { after })));
    for (const event of events ?? []) {
      show(key, reasonSpan(event), `: ${event.message}`, event.step ? styled("dim", ` [${event.step}]`) : "");
      cursors.set(key, event.sequence);
    }
    showRollout(key, current);
  }

  const timeoutMs = options.timeout === undefined ? undefined : options.timeout * 1000;
  const settlements = await client.waitUntilAllSettled(submissions, { onPoll, timeoutMs });
  return settlements.map((settlement, index) => {
    const [ok, message] = judge(submissions[index] as Resource, settlement);
    return { outcome: settlement.outcome, ok, message, resource: settlement.resource };
  });
}

export function resultLine(
  target: Target,
  { ok, outcome, message }: Omit<Result, "outcome"> & { outcome: string },
): Line {
  const style = !ok ? "red" : outcome === "paused" ? "yellow" : "green";
  return [styled("bold", keyOf(target)), ": ", styled(style, message)];
}
