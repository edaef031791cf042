import { imagesQuery } from "../api/images.ts";
import type {
  DeletePlan,
  Explanation,
  Export,
  Health,
  List,
  Plan,
  Release,
  Resource,
  ResourceEvent,
  Revision,
  Script,
} from "../api/model.ts";
import { MAX_SCRIPTS_ASKED } from "../api/routes.ts";
import { chunks } from "../lib/collections.ts";
import type { Kind } from "../spec/kind.ts";
import { same } from "../spec/values.ts";
import { hasStatus } from "./errors.ts";
import { type Call, paged, type Send } from "./requests.ts";

export interface Answer {
  resource: Resource;
  etag: string | undefined;
}

export interface Submission extends Answer {
  /** False when the API already had this spec. */
  changed: boolean;
}

export interface Guard {
  /** Refuse with 412 unless the resource still has this ETag. */
  ifMatch?: string;
}

export interface SetOptions {
  /** The set that the resource is to belong to. Refused with 409 if it belongs to another. */
  set?: string;
  /** A set that it may be taken out of. */
  fromSet?: string;
}

export interface SpecOptions extends SetOptions {
  /** A plan's `images`. These SSM parameters stand for those AMIs, whatever they hold by now. */
  images?: Plan["images"];
}

export interface PutOptions extends SpecOptions {
  /** Takes a plan's `etag` as it is: null means that the name must be new. */
  ifMatch?: string | null;
  /** Kept on the revision. */
  message?: string;
}

export interface PageOptions {
  /** Items a request, 1 to 1000. Iterators fetch page after page as they are read. */
  pageSize?: number;
}

export interface ListOptions extends PageOptions {
  /** Told of each name whose record the stack cannot read, and which the list therefore leaves out. */
  onUnreadable?: (name: string) => void;
  /** An instance id. Only the resource that launched it is listed. */
  instance?: string;
}

export interface ScaleOptions {
  /** Such as `90m`, `2h` or `3d`. Without it, the override lasts until it is cleared. */
  duration?: string;
}

export interface HistoryOptions extends PageOptions {
  order?: "desc";
}

/** The routes below `/fleets` or `/instances`. */
export class Collection {
  readonly kind: Kind;
  readonly #send: Send;

  constructor(kind: Kind, send: Send) {
    this.kind = kind;
    this.#send = send;
  }

  list({ pageSize = 1000, onUnreadable, instance }: ListOptions = {}): AsyncGenerator<Resource> {
    return paged(
      this.#send,
      { operation: "list", kind: this.kind, query: { limit: pageSize, instance } },
      onUnreadable,
    );
  }

  events(name: string, options: HistoryOptions & { after?: number } = {}): AsyncGenerator<ResourceEvent> {
    const query = { limit: options.pageSize, after: options.after, order: options.order };
    return paged(this.#send, { operation: "events", kind: this.kind, name, query });
  }

  revisions(name: string, options: HistoryOptions = {}): AsyncGenerator<Revision> {
    const query = { limit: options.pageSize, order: options.order };
    return paged(this.#send, { operation: "revisions", kind: this.kind, name, query });
  }

  get(name: string): Promise<Answer> {
    return this.#ask({ operation: "get", name });
  }

  async health(name: string): Promise<Health> {
    return (await this.#send<Health>({ operation: "health", kind: this.kind, name })).value;
  }

  /** From a fresh read of EC2. */
  async explain(name: string): Promise<Explanation> {
    return (await this.#send<Explanation>({ operation: "explain", kind: this.kind, name })).value;
  }

  /** Give its `etag` to `delete`, to carry out exactly this plan. */
  async planDelete(name: string): Promise<DeletePlan> {
    return (await this.#send<DeletePlan>({ operation: "planDelete", kind: this.kind, name })).value;
  }

  /** What runs, which may be older than the newest spec. */
  async export(name: string): Promise<Export> {
    return (await this.#send<Export>({ operation: "export", kind: this.kind, name })).value;
  }

  /** The scripts with these hashes, from any of its revisions. The grant for reads and plans does not cover this. */
  async userData(name: string, hashes: readonly string[]): Promise<Script[]> {
    const scripts: Script[] = [];
    for (const sha256 of chunks(hashes, MAX_SCRIPTS_ASKED)) {
      const { value } = await this.#send<List<Script>>({
        operation: "userData",
        kind: this.kind,
        name,
        body: { sha256 },
      });
      scripts.push(...value.items);
    }
    return scripts;
  }

  /** With `taint`, it plans a replacement whatever the changes. */
  async plan(
    name: string,
    spec: object,
    { taint, set, fromSet, images }: SpecOptions & { taint?: boolean } = {},
  ): Promise<Plan> {
    const query = { taint: taint ? "true" : undefined, set, from_set: fromSet, images: imagesQuery(images) };
    return (await this.#send<Plan>({ operation: "plan", kind: this.kind, name, query, body: spec })).value;
  }

  async put(
    name: string,
    spec: object,
    { ifMatch, set, fromSet, message, images }: PutOptions = {},
  ): Promise<Submission> {
    const headers = ifMatch === null ? { "if-none-match": "*" } : { "if-match": ifMatch };
    let repeated = false;
    const onDoubt = (): void => {
      repeated = true;
    };
    try {
      const reply = await this.#send<Resource>({
        operation: "put",
        kind: this.kind,
        name,
        query: { set, from_set: fromSet, message, images: imagesQuery(images) },
        headers,
        body: spec,
        onDoubt,
      });
      return { resource: reply.value, etag: reply.etag, changed: reply.status === 202 };
    } catch (error) {
      if (!repeated || !hasStatus(error, 412)) throw error;
      // The write that came first may be our own, whose reply was lost. It is if the stored spec is ours.
      const current = await this.get(name);
      if (set !== undefined && current.resource.set !== set) throw error;
      const [stored, ours] = await Promise.all([
        this.plan(name, current.resource.spec),
        this.plan(name, spec, { images }),
      ]);
      if (!same(stored.changes, ours.changes)) throw error;
      return { ...current, changed: true };
    }
  }

  /** With `set` it is a prune, which is refused unless the resource is in that set. */
  delete(name: string, { ifMatch, set }: Guard & { set?: string } = {}): Promise<Answer> {
    return this.#ask({ operation: "delete", name, query: { set }, headers: { "if-match": ifMatch } });
  }

  /** Without a generation, goes back to the last revision with another spec. */
  rollback(name: string, { generation, ifMatch }: Guard & { generation?: number } = {}): Promise<Answer> {
    return this.#ask({ operation: "rollback", name, headers: { "if-match": ifMatch }, body: { generation } });
  }

  import(
    name: string,
    id: string,
    policy: { ignore_changes?: string[]; drift_policy?: "heal" | "report" } = {},
  ): Promise<Answer> {
    return this.#ask({ operation: "import", name, body: { id, ...policy } });
  }

  /** Stops managing it, and leaves it running. If it fails halfway, calling it again ends the work. */
  async release(name: string, { ifMatch, dryRun }: Guard & { dryRun?: boolean } = {}): Promise<Release> {
    const [headers, query] = [{ "if-match": ifMatch }, { dry_run: dryRun ? "true" : undefined }];
    return (await this.#send<Release>({ operation: "release", kind: this.kind, name, headers, query })).value;
  }

  reconcile(name: string): Promise<Answer> {
    return this.#ask({ operation: "reconcile", name });
  }

  taint(name: string): Promise<Answer> {
    return this.#ask({ operation: "taint", name });
  }

  /** The reason is shown in its `Paused` condition, and kept in its history. */
  pause(name: string, { reason }: { reason?: string } = {}): Promise<Answer> {
    return this.#ask({ operation: "pause", name, body: reason === undefined ? undefined : { reason } });
  }

  resume(name: string): Promise<Answer> {
    return this.#ask({ operation: "resume", name });
  }

  /** Overrides the spec, the schedule and the autoscaler. It makes no generation, and outlasts later submissions. */
  scale(name: string, targetCapacity: number, { duration }: ScaleOptions = {}): Promise<Answer> {
    return this.#ask({ operation: "scale", name, body: { target_capacity: targetCapacity, duration } });
  }

  clearScale(name: string): Promise<Answer> {
    return this.#ask({ operation: "scale", name, body: { clear: true } });
  }

  async #ask(call: Call): Promise<Answer> {
    const { value, etag } = await this.#send<Resource>({ ...call, kind: this.kind });
    return { resource: value, etag };
  }
}
