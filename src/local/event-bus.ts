import { asError } from "./errors.ts";
import { matchesPattern } from "./event-pattern.ts";
import type { Lambdas } from "./lambdas.ts";
import { keepLatest } from "./limits.ts";
import type { FunctionManifest, Manifest } from "./manifest.ts";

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

interface DeadLetter {
  function: string;
  event: BusEvent;
  error: string;
  attempts: number;
}

export interface EventBusOptions {
  manifest: Manifest;
  lambdas: Lambdas;
  newId(): string;
  onDeadLetter(letter: DeadLetter): void;
}

export interface EventBus {
  /** Puts an envelope on the content, or keeps the one it has. */
  envelope(content: EventContent & Partial<BusEvent>): BusEvent;
  /** Invokes the target of each matching rule. Answers how many there were, once each has been tried once. */
  deliver(event: BusEvent): Promise<number>;
  /** The latest 1,000. */
  readonly deadLetters: readonly DeadLetter[];
  close(): void;
}

/** Lambda tries a failed asynchronous invocation again after one minute, then after two more. */
const RETRY_STEP_MS = 60_000;

export function createEventBus(options: EventBusOptions): EventBus {
  const { manifest, lambdas } = options;
  const deadLetters: DeadLetter[] = [];
  const retries = new Set<NodeJS.Timeout>();
  let closed = false;

  async function attempt(target: FunctionManifest, event: BusEvent, attempts: number): Promise<void> {
    try {
      await lambdas.invoke({ function: target.name, trigger: "event", event });
    } catch (thrown) {
      if (closed) return;
      if (attempts <= target.retries) {
        const timer = setTimeout(() => {
          retries.delete(timer);
          void attempt(target, event, attempts + 1);
        }, attempts * RETRY_STEP_MS);
        retries.add(timer);
        return;
      }
      const letter = { function: target.name, event, error: String(asError(thrown)), attempts };
      keepLatest(deadLetters, letter, 1000);
      options.onDeadLetter(letter);
    }
  }

  return {
    deadLetters,
    envelope: (content) => ({
      version: "0",
      id: options.newId(),
      account: manifest.accountId,
      region: manifest.region,
      time: new Date().toISOString().replace(/\.\d+Z$/, "Z"),
      ...content,
    }),
    deliver: async (event) => {
      const targets = manifest.functions.flatMap((declared) =>
        declared.patterns.filter((pattern) => matchesPattern(pattern, event)).map(() => declared),
      );
      // Never inside the call that caused the event.
      await Promise.resolve();
      await Promise.all(targets.map((target) => attempt(target, event, 1)));
      return targets.length;
    },
    close: () => {
      closed = true;
      for (const timer of retries) clearTimeout(timer);
    },
  };
}
