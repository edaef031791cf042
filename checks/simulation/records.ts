// Follows the records through the table, and what each Lambda knew when it acted.

import { isPausedByItself } from "../../src/core/pause.ts";
import { CAPACITY_FIELDS } from "../../src/model/capacity.ts";
import { concededIn } from "../../src/model/repairs.ts";
import type { Abandoned, Resource } from "../../src/model/resource.ts";
import type { StackState } from "../../src/model/stack.ts";
import type { Item } from "../../src/runtime/table.ts";
import { contentOf } from "../../src/store/format.ts";
import { type Call, type Run, recordOf } from "./call.ts";
import type { Timeline } from "./timeline.ts";

export interface Version {
  record: Resource;
  pausedSince?: number;
  /** What the last decision in it rests on: when EC2 was read, and whether a delete was asked for then. */
  basis?: { readAt: number; deleting: boolean };
}

export interface Rewrite {
  resource: string;
  before?: Resource;
  after?: Resource;
}

interface Knowledge {
  versions: Map<string, Version | undefined>;
  describedAt?: number;
  /** The age of the reads that another Lambda left in the table. */
  sharedAt?: number;
}

export class Records {
  private readonly versions = new Map<string, Version>();
  private readonly knowledge = new WeakMap<Run, Knowledge>();
  private readonly timeline: Timeline;
  /** Tokens that the table lists as given up, for the scan to cancel. */
  readonly abandoned = new Set<string>();
  /** Resources whose capacity has been left to a rival, at some time. */
  readonly conceded = new Set<string>();
  stackPausedSince: number | undefined;

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  current(resource: string): Version | undefined {
    return this.versions.get(resource);
  }

  /** The newest version that this Lambda has read or written. */
  knownTo(run: Run, resource: string): Version | undefined {
    return this.knowledgeOf(run).versions.get(resource);
  }

  /** Answers how the call changed a record, if it did. */
  follow(call: Call, answer: unknown): Rewrite | undefined {
    const known = this.knowledgeOf(call.run);
    const isDescribe = call.action === "DescribeSpotFleetRequests" || call.action === "DescribeSpotInstanceRequests";
    // The requesting step only looks for a namesake, and decides nothing.
    if (isDescribe && call.run.function !== "request-with-retry") known.describedAt ??= Date.now();
    if (call.action === "getMany") {
      const times = (answer as Item[]).filter(({ sk }) => sk === "observation").map(({ at }) => Number(at));
      if (times.length > 0) known.sharedAt = Math.min(...times);
    }
    const stored = call.action === "put" && answer === true ? (call.args[0] as Item) : undefined;
    if (stored?.sk === "abandoned") this.abandoned.add(contentOf<Abandoned>(stored).token);
    if (stored?.pk === "stack")
      this.stackPausedSince = contentOf<StackState>(stored).pause && (this.stackPausedSince ?? Date.now());
    const resource = recordOf(call);
    if (!resource) return undefined;
    const old = this.versions.get(resource);
    if (call.action === "get") known.versions.set(resource, old);
    if (answer !== true) return undefined;

    if (call.action === "delete") {
      this.versions.delete(resource);
      this.timeline.add("event", `${resource} is removed from the table`);
      return { resource, before: old?.record };
    }
    const item = call.args[0] as Item;
    const record = contentOf<Resource>(item);
    const readAt = known.describedAt ?? known.sharedAt;
    const version: Version = {
      record,
      pausedSince: isPausedByItself(record) ? (old?.pausedSince ?? Date.now()) : undefined,
      basis: readAt === undefined ? old?.basis : { readAt, deleting: record.deleting !== undefined },
    };
    if (concededIn(record.repairs).includes(CAPACITY_FIELDS.total)) this.conceded.add(resource);
    this.versions.set(resource, version);
    known.versions.set(resource, version);
    this.narrate(resource, old?.record, record);
    this.timeline.add("record", `${call.run.function} wrote ${item.body}`);
    return { resource, before: old?.record, after: record };
  }

  private narrate(resource: string, old: Resource | undefined, record: Resource): void {
    const told = old?.journal.at(-1)?.sequence ?? 0;
    for (const { reason, message } of record.journal.filter(({ sequence }) => sequence > told)) {
      this.timeline.count("resource events", reason);
      this.timeline.add("event", `${resource} ${reason}: ${message}`);
    }
  }

  private knowledgeOf(run: Run): Knowledge {
    const known = this.knowledge.get(run) ?? { versions: new Map() };
    this.knowledge.set(run, known);
    return known;
  }
}
