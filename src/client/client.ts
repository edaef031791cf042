import type {
  List,
  PendingWork,
  Report,
  Resource,
  StackEvent,
  StackPause,
  StackStatus,
  Unmanaged,
} from "../api/model.ts";
import { PAUSE_HEADER } from "../api/routes.ts";
import type { Kind } from "../spec/kind.ts";
import { Collection, type PageOptions, type ScaleOptions, type SetOptions } from "./collection.ts";
import { type ConnectOptions, connectLazily } from "./connect.ts";
import { type PlanRequest, type PlanResult, planMany } from "./plan-many.ts";
import { createSend, paged, type RetryOptions, type Send } from "./requests.ts";
import { clearAll, type FleetScaling, scaleAll } from "./scale-all.ts";
import type { Transport } from "./transport.ts";
import { type Settlement, type WaitOptions, waitForAll } from "./waiting.ts";

export interface ClientOptions extends ConnectOptions {
  /** Replaces the HTTP transport, and with it the endpoint, region and credentials. */
  transport?: Transport;
  retry?: RetryOptions;
  /** Called for each answer that comes while the whole stack is paused. */
  onPaused?: (pause: StackPause) => void;
}

export interface ReportOptions {
  /** A duration such as `36h`, or a date or time in ISO 8601. Default `7d`. */
  since?: string;
  /** `fleet`, the default, or `tag:KEY`. */
  by?: string;
}

/**
 * The spotkeeper API.
 *
 * @example
 * const client = new Spotkeeper({ endpoint: "http://127.0.0.1:4590" });
 * const { resource } = await client.fleets.put("web", spec);
 * const { outcome } = await client.waitUntilSettled(resource);
 */
export class Spotkeeper {
  readonly fleets: Collection;
  readonly instances: Collection;
  readonly #send: Send;

  constructor(options: ClientOptions = {}) {
    const transport = options.transport ?? connectLazily(options);
    this.#send = createSend(
      options.onPaused ? watchingForPause(transport, options.onPaused) : transport,
      options.retry,
    );
    this.fleets = new Collection("fleet", this.#send);
    this.instances = new Collection("instance", this.#send);
  }

  of(kind: Kind): Collection {
    return kind === "instance" ? this.instances : this.fleets;
  }

  /** One result for each, in order, from few requests. A spec that is refused gives its error in place of a plan. */
  planMany(requests: readonly PlanRequest[], options?: SetOptions): Promise<PlanResult[]> {
    return planMany(this.#send, (kind) => this.of(kind), requests, options);
  }

  async status(): Promise<StackStatus> {
    return (await this.#send<StackStatus>({ operation: "status" })).value;
  }

  /** An estimate of instance-hours, spend, savings and interruptions, deleted resources included. */
  async report({ since, by }: ReportOptions = {}): Promise<Report> {
    return (await this.#send<Report>({ operation: "report", query: { since, by } })).value;
  }

  /** Stops all writes to EC2, for every resource at once. */
  async pauseAll(reason?: string): Promise<StackStatus> {
    return (await this.#send<StackStatus>({ operation: "pauseAll", body: { reason } })).value;
  }

  /** What `resumeAll` would do. */
  async pendingWork(): Promise<List<PendingWork>> {
    return (await this.#send<List<PendingWork>>({ operation: "pendingWork" })).value;
  }

  /** Resources that are paused by themselves stay so. */
  async resumeAll(): Promise<StackStatus> {
    return (await this.#send<StackStatus>({ operation: "resumeAll" })).value;
  }

  /** Overrides the capacity of every fleet. One that fails holds up no other, and has an `error`. */
  scaleAll(targetCapacity: number, options?: ScaleOptions): Promise<FleetScaling[]> {
    return scaleAll(this.fleets, targetCapacity, options);
  }

  /** Fleets that have no override are left alone, and are not in the answer. */
  clearAllScales(): Promise<FleetScaling[]> {
    return clearAll(this.fleets);
  }

  /** Of all resources, deleted ones included. Newest first, to the second. */
  events({ pageSize }: PageOptions = {}): AsyncGenerator<StackEvent> {
    return paged(this.#send, { operation: "allEvents", query: { limit: pageSize } });
  }

  unmanaged(): AsyncGenerator<Unmanaged> {
    return paged(this.#send, { operation: "unmanaged" });
  }

  /** Waits for what a write started; pass the resource it returned. A failure is an outcome, not an exception. */
  async waitUntilSettled(submitted: Resource, options?: WaitOptions): Promise<Settlement> {
    const [settlement] = await this.waitUntilAllSettled([submitted], options);
    return settlement as Settlement;
  }

  /** One settlement for each submission, in order. Many are followed through the list, not one by one. */
  waitUntilAllSettled(submissions: readonly Resource[], options?: WaitOptions): Promise<Settlement[]> {
    return waitForAll((kind) => this.of(kind), submissions, options);
  }
}

function watchingForPause(transport: Transport, onPaused: (pause: StackPause) => void): Transport {
  return async (request) => {
    const response = await transport(request);
    const pause = response.headers[PAUSE_HEADER];
    if (pause) onPaused(JSON.parse(decodeURIComponent(pause)));
    return response;
  };
}
