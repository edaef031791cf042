// One kind of question to AWS, which can neither fail a plan nor hold it up, and which the plans of one run share.
import { wordsOf } from "../../aws/errors.ts";
import { distinct } from "../../lib/collections.ts";
import { describeError } from "../../runtime/log.ts";
import type { Ports } from "../../store/ports.ts";

export const LOOKUP_TIMEOUT_MS = 2_000;
const SHARED_MS = 10_000;

/** One plan's use of the lookups. */
export interface Inquiry {
  /** The resource that is planned. */
  asker: string;
  /** What could not be checked, and the name of the error. */
  failures: Map<string, string>;
}

/** Null for a thing that does not exist. A key whose lookup failed is absent. */
export type Found<T> = ReadonlyMap<string, T | null>;

type Fetch<T> = (keys: string[], signal: AbortSignal) => Promise<ReadonlyMap<string, T | undefined>>;
type Outcome<T> = { found: ReadonlyMap<string, T | undefined> } | { failure: string };

interface Entry<T> {
  outcome: Promise<Outcome<T>>;
  until: number;
  askers: Set<string>;
}

/**
 * An answer serves each resource once, for a few seconds. Whoever plans a resource again has probably changed
 * something, and gets a new one. That a thing is missing, or is otherwise `bad`, is never remembered.
 */
export class Lookup<T> {
  /** Completes "Could not check". */
  readonly subject: string;
  private readonly ports: Pick<Ports, "log" | "now">;
  private readonly fetch: Fetch<T>;
  private readonly isBad: (value: T) => boolean;
  private readonly entries = new Map<string, Entry<T>>();

  constructor(ports: Pick<Ports, "log" | "now">, subject: string, fetch: Fetch<T>, isBad?: (value: T) => boolean) {
    this.ports = ports;
    this.subject = subject;
    this.fetch = fetch;
    this.isBad = isBad ?? (() => false);
  }

  async find(wanted: readonly (string | undefined)[], { asker, failures }: Inquiry): Promise<Found<T>> {
    const now = this.ports.now();
    for (const [key, { until }] of this.entries) if (until <= now) this.entries.delete(key);
    const keys = distinct(wanted);
    const toAsk = keys.filter((key) => this.entries.get(key)?.askers.has(asker) ?? true);
    if (toAsk.length > 0) {
      const outcome = this.ask(toAsk);
      for (const key of toAsk) this.entries.set(key, { outcome, until: now + SHARED_MS, askers: new Set() });
    }

    const found = new Map<string, T | null>();
    const pending = keys.map((key) => ({ key, entry: this.entries.get(key) as Entry<T> }));
    for (const { entry } of pending) entry.askers.add(asker);
    for (const { key, entry } of pending) {
      const outcome = await entry.outcome;
      if ("failure" in outcome) {
        failures.set(this.subject, outcome.failure);
        continue;
      }
      const value = outcome.found.get(key) ?? null;
      found.set(key, value);
      if (value === null || this.isBad(value)) this.entries.delete(key);
    }
    return found;
  }

  private async ask(keys: string[]): Promise<Outcome<T>> {
    try {
      return { found: await inTime((signal) => this.fetch(keys, signal)) };
    } catch (error) {
      this.ports.log.warn("A plan's lookup failed", { subject: this.subject, error: describeError(error) });
      return { failure: wordsOf(error).reason };
    }
  }
}

/** The SDK's own limit is for one attempt at one page. This one is for the whole answer. */
export async function inTime<T>(read: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const tooLate = Object.assign(new Error(`No answer within ${LOOKUP_TIMEOUT_MS} ms.`), { name: "TimeoutError" });
  const timer = setTimeout(() => controller.abort(tooLate), LOOKUP_TIMEOUT_MS);
  const timeout = new Promise<never>((_, reject) => {
    controller.signal.addEventListener("abort", () => reject(tooLate));
  });
  try {
    return await Promise.race([read(controller.signal), timeout]);
  } finally {
    clearTimeout(timer);
  }
}
