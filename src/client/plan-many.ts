import pMap from "p-map";
import { imagesQuery } from "../api/images.ts";
import type { Plan, Plans } from "../api/model.ts";
import { MAX_BODY_BYTES, MAX_PLANS } from "../api/routes.ts";
import { firstWithin } from "../lib/collections.ts";
import type { Kind } from "../spec/kind.ts";
import type { Collection, SetOptions, SpecOptions } from "./collection.ts";
import { ApiError } from "./errors.ts";
import type { Send } from "./requests.ts";

export interface PlanRequest extends Pick<SpecOptions, "images"> {
  kind: Kind;
  name: string;
  spec: object;
}

/** A plan, or the API's refusal of that spec. */
export type PlanResult = Plan | ApiError;

/** Lambda's event holds the body with its quotes escaped, which can double it. */
const BATCH_BYTES = MAX_BODY_BYTES / 2;
const BATCHES_AT_ONCE = 2;
const SINGLES_AT_ONCE = 8;
const ABOUT_THE_SPEC = [400, 409, 413, 422];
/** An older stack lacks the route, and a grant may name resources one by one. */
const NO_BATCHES = [403, 404];

export async function planMany(
  send: Send,
  collectionOf: (kind: Kind) => Collection,
  requests: readonly PlanRequest[],
  { set, fromSet }: SetOptions = {},
): Promise<PlanResult[]> {
  let takesBatches = true;

  function planOne({ kind, name, spec, images }: PlanRequest): Promise<PlanResult> {
    return collectionOf(kind)
      .plan(name, spec, { set, fromSet, images })
      .catch((error: unknown) => {
        if (error instanceof ApiError && ABOUT_THE_SPEC.includes(error.status)) return error;
        throw error;
      });
  }

  /** Empty if the batch was refused as a whole. */
  async function ask(batch: readonly PlanRequest[]): Promise<Plans["items"]> {
    if (!takesBatches || batch.length === 1) return [];
    const body = { items: batch.map(itemOf) };
    try {
      return (await send<Plans>({ operation: "planMany", query: { set, from_set: fromSet }, body })).value.items;
    } catch (error) {
      if (!(error instanceof ApiError) || ![...NO_BATCHES, ...ABOUT_THE_SPEC].includes(error.status)) throw error;
      if (NO_BATCHES.includes(error.status)) takesBatches = false;
      return [];
    }
  }

  async function planBatch(batch: readonly PlanRequest[]): Promise<PlanResult[]> {
    const items = await ask(batch);
    const answered = items.length > 0 ? batch.slice(0, items.length) : batch;
    const resultOf = (request: PlanRequest, index: number): PlanResult | Promise<PlanResult> => {
      const { plan, problem } = items[index] ?? {};
      // A failure of the stack's own is tried again, as any request is.
      return plan ?? (problem && ABOUT_THE_SPEC.includes(problem.status) ? new ApiError(problem) : planOne(request));
    };
    const results = await pMap(answered, resultOf, { concurrency: SINGLES_AT_ONCE });
    return answered.length < batch.length ? [...results, ...(await planBatch(batch.slice(answered.length)))] : results;
  }

  return (await pMap(batchesOf(requests), planBatch, { concurrency: BATCHES_AT_ONCE })).flat();
}

function itemOf({ kind, name, spec, images }: PlanRequest): object {
  return { kind, name, spec, images: imagesQuery(images) };
}

function* batchesOf(requests: readonly PlanRequest[]): Generator<readonly PlanRequest[]> {
  const sizeOf = (request: PlanRequest): number => Buffer.byteLength(JSON.stringify(itemOf(request)));
  for (let from = 0; from < requests.length; ) {
    const fitting = firstWithin(requests.slice(from, from + MAX_PLANS), BATCH_BYTES, sizeOf);
    const to = from + Math.max(1, fitting.length);
    yield requests.slice(from, to);
    from = to;
  }
}
