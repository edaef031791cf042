// No accepted command is lost. Keeps its own account of what users want, in the order in which their writes landed.
import { isDeepStrictEqual } from "node:util";
import { isPausedByItself } from "../../../src/core/pause.ts";
import type { Resource } from "../../../src/model/resource.ts";
import type { Run } from "../call.ts";
import type { Rewrite } from "../records.ts";
import type { Wish } from "../specs.ts";
import type { Timeline } from "../timeline.ts";

export type Command =
  | { verb: "put"; wish: Wish }
  | { verb: "import"; wish: Wish; id: string }
  | { verb: "rollback"; generation?: number }
  | { verb: "scale"; total?: number; durationMs?: number }
  | { verb: "delete" | "taint" | "pause" | "resume" | "reconcile" };

/** One life of a name. */
export interface Intent {
  /** By generation, from the first. */
  revisions: Wish[];
  /** What each was stored as. */
  hashes: string[];
  taintedAt: number;
  deleting: boolean;
  paused: boolean;
  override?: { total: number; until?: number };
  /** Every override so far. */
  scaledTo?: number[];
}

interface Request {
  resource: string;
  command: Command;
  /** What it asked for was stored at some moment while it was open. */
  honoured: boolean;
  submitted?: Wish;
}

function commandsIn(record: Resource | undefined): unknown {
  return record && [record.uid, record.desired, record.taintedAt, Boolean(record.deleting), isPausedByItself(record)];
}

export class Submissions {
  private readonly intents = new Map<string, Intent>();
  private readonly requests: Request[] = [];
  private readonly timeline: Timeline;

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  /** Undefined if the name is not in use. */
  intent(resource: string): Intent | undefined {
    return this.intents.get(resource);
  }

  /** Answers the request's number. */
  open(resource: string, command: Command): number {
    const request = { resource, command, honoured: false };
    request.honoured = this.isStored(request);
    return this.requests.push(request) - 1;
  }

  close(number: number, status: number): void {
    const request = this.requests[number];
    if (!request || status >= 300) return;
    this.timeline.count("checked", "accepted commands");
    if (!request.honoured) this.lost(`Request ${number} was answered ${status}, and never stored.`);
  }

  follow(run: Run, { resource, before, after }: Rewrite): void {
    const request = run.request === undefined ? undefined : this.requests[Number(run.request)];
    if (!after) {
      if (before && !this.intent(resource)?.deleting) this.lost(`${resource} was removed, and no delete was pending.`);
      this.intents.delete(resource);
    } else if (!isDeepStrictEqual(commandsIn(before), commandsIn(after))) {
      if (request) this.apply(request, before, after);
      else this.lost(`${run.function} overwrote what users had asked of ${resource}.`);
    }
    if (request?.command.verb === "scale" && !isDeepStrictEqual(before?.override, after?.override))
      this.scale(resource, request.command);
    for (const open of this.requests) open.honoured ||= this.isStored(open);
  }

  private isStored({ resource, command, submitted }: Request): boolean {
    const intent = this.intent(resource);
    if (!intent) return false;
    if (command.verb === "put") return !intent.deleting && isDeepStrictEqual(intent.revisions.at(-1), command.wish);
    if (command.verb === "delete") return intent.deleting;
    if (command.verb === "scale") {
      const { total, until = Number.POSITIVE_INFINITY } = intent.override ?? {};
      return (Date.now() < until ? total : undefined) === command.total;
    }
    if (command.verb === "pause" || command.verb === "resume") return intent.paused === (command.verb === "pause");
    return command.verb === "reconcile" || submitted !== undefined;
  }

  private apply(request: Request, before: Resource | undefined, after: Resource): void {
    const { resource, command } = request;
    const intent = this.intent(resource) ?? { revisions: [], hashes: [], taintedAt: 0, deleting: false, paused: false };
    this.intents.set(resource, intent);
    const wish = wishOf(command, intent, after.desired.spec);
    if (wish && !isDeepStrictEqual(before?.desired, after.desired)) {
      if (request.submitted && !isDeepStrictEqual(request.submitted, wish) && command.verb === "rollback")
        this.lost(`One rollback of ${resource} was stored twice, and the second undid the first.`);
      request.submitted = wish;
      // Two taints at once, as from a double click, may be stored as one.
      for (const twin of this.requests)
        twin.honoured ||= twin.resource === resource && twin.command.verb === "taint" && command.verb === "taint";
      // A taint that has failed gives way to a rollback, or to another spec.
      const movesOn = command.verb === "rollback" || !isDeepStrictEqual(wish, intent.revisions.at(-1));
      if (before?.failure && movesOn) intent.taintedAt = 0;
      intent.revisions.push(wish);
      intent.hashes.push(after.desired.spec);
      intent.deleting = false;
      if (command.verb === "taint") intent.taintedAt = intent.revisions.length;
    }
    if (command.verb === "delete") intent.deleting = true;
    if (command.verb === "pause" || command.verb === "resume") intent.paused = command.verb === "pause";

    const stored = [after.desired.generation, Boolean(after.deleting), isPausedByItself(after)];
    if (!isDeepStrictEqual(stored, [intent.revisions.length, intent.deleting, intent.paused]))
      this.lost(`A ${command.verb} of ${resource} overwrote another command.`);
  }

  private scale(resource: string, { total, durationMs }: Extract<Command, { verb: "scale" }>): void {
    const intent = this.intent(resource);
    if (!intent) return;
    intent.override = total === undefined ? undefined : { total, until: durationMs && Date.now() + durationMs };
    if (total !== undefined) intent.scaledTo = [...(intent.scaledTo ?? []), total];
  }

  private lost(message: string): void {
    this.timeline.fail("no-lost-submission", message);
  }
}

function wishOf(command: Command, { revisions, hashes }: Intent, stored: string): Wish | undefined {
  const current = revisions.at(-1);
  if (command.verb === "put" || command.verb === "import") return command.wish;
  if (command.verb === "taint") return current;
  if (command.verb !== "rollback") return undefined;
  if (command.generation !== undefined) return revisions[command.generation - 1];
  // It skips revisions that failed, so any earlier one will do.
  return revisions.findLast((wish, index) => hashes[index] === stored && !isDeepStrictEqual(wish, current));
}
