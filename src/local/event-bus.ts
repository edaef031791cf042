import { matchesPattern } from "./event-pattern.ts";
import type { Manifest } from "./manifest.ts";
import type { Queue } from "./queue.ts";

export interface BusEvent {
  version: "0";
  id: string;
  source: string;
  "detail-type": string;
  account: string;
  time: string;
  region: string;
  resources: string[];
  detail: Record<string, unknown>;
}

export type EventContent = Pick<BusEvent, "source" | "detail-type" | "resources" | "detail">;

export interface EventBus {
  /** Puts an envelope on the content, or keeps the one it has. */
  envelope(content: EventContent & Partial<BusEvent>): BusEvent;
  /** Sends it to the queue once for each matching rule. Answers how many there were. */
  deliver(event: BusEvent): number;
}

export function createEventBus(manifest: Manifest, queue: Queue, newId: () => string): EventBus {
  return {
    envelope: (content) => ({
      version: "0",
      id: newId(),
      account: manifest.accountId,
      region: manifest.region,
      time: new Date().toISOString().replace(/\.\d+Z$/, "Z"),
      ...content,
    }),
    deliver: (event) => {
      const rules = manifest.queue.patterns.filter((pattern) => matchesPattern(pattern, event));
      for (const _rule of rules) queue.send(JSON.stringify(event));
      return rules.length;
    },
  };
}
