import type { Resource, StackStatus, Unmanaged } from "../api/model.ts";
import type { Kind } from "../spec/kind.ts";
import { Collection } from "./collection.ts";
import { type ConnectOptions, connectLazily } from "./connect.ts";
import { createSend, paged, type RetryOptions, type Send } from "./requests.ts";
import type { Transport } from "./transport.ts";
import { type Settlement, type WaitOptions, waitForAll } from "./waiting.ts";

export interface ClientOptions extends ConnectOptions {
  /** Replaces the HTTP transport, and with it the endpoint, region and credentials. */
  transport?: Transport;
  retry?: RetryOptions;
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
    this.#send = createSend(options.transport ?? connectLazily(options), options.retry);
    this.fleets = new Collection("fleet", this.#send);
    this.instances = new Collection("instance", this.#send);
  }

  of(kind: Kind): Collection {
    return kind === "instance" ? this.instances : this.fleets;
  }

  async status(): Promise<StackStatus> {
    return (await this.#send<StackStatus>({ operation: "status" })).value;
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
