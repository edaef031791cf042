// What all workflow steps share: the reference they pass on, the fence around their writes, and how errors leave them.
import type { Step } from "../api/model.ts";
import { meaningOf, wordsOf } from "../aws/errors.ts";
import { type Handler, middyHandler } from "../runtime/lambda.ts";
import { describeError } from "../runtime/log.ts";
import type { Draft } from "../store/draft.ts";
import { joinQueue } from "../store/pacing.ts";
import type { Ref, ResourceRecord } from "../store/record.ts";
import { editRecord, readRecord } from "../store/records.ts";
import type { Ports } from "../workflow/ports.ts";
import type { Cause } from "./failures.ts";

/** The whole state of an execution. It holds nothing from the spec. */
export interface StepState extends Ref {
  execution: string;
  steps?: number;
  /** The desired generation at the last step: a failure counts only against that one. */
  generation?: number;
  next?: Step | "Wait" | "Done";
  seconds?: number;
  /** A read of EC2 made since this time, and left in the table, may be used. */
  readSince?: number;
  error?: { Error?: string; Cause?: string };
}

export type StepResult = Required<Pick<StepState, "next">> & Pick<StepState, "seconds" | "readSince">;

export interface Work {
  state: StepState;
  /** The newest copy that this step has read or written. */
  record: ResourceRecord;
  /** Reads the record again. Ends the execution if the lease is lost. */
  reread(): Promise<ResourceRecord>;
  /** A write fenced by the lease. */
  edit(change: (draft: Draft) => void): Promise<ResourceRecord>;
}

export type StepFunction<P> = (ports: P, work: Work) => Promise<StepResult>;

// With retries a step adds up to about 40 history events, and an execution may have 25,000.
const MAX_STEPS = 500;
// Just under EC2's refill rate for the calls that change fleets.
const WRITES_PER_SECOND = 4.6;

/** Trying again at once cannot help. The state machine goes straight to RecordFailure, which reads the message. */
export class StepFailed extends Error {
  override readonly name = "StepFailed";
  constructor(cause: Cause, generation?: number) {
    super(JSON.stringify({ ...cause, generation }));
  }
}

class LeaseLost extends Error {
  override readonly name = "LeaseLost";
}

export function goTo({ record }: Draft, step: Step, resting = false): void {
  if (record.lease) record.lease = { ...record.lease, step, resting: resting || undefined };
}

export function stepHandler<P extends Ports>(ports: P, run: StepFunction<P>): Handler<StepState, StepState> {
  return middyHandler(async (state) => {
    const { kind, name, execution, steps = 0 } = state;
    const reference = { kind, name, execution, steps: steps + 1 };
    try {
      // The lease is kept: the event for this execution's end, or the scan, hands it to a fresh one.
      if (steps >= MAX_STEPS && !state.error) return { ...reference, next: "Done" };
      const work = await beginWork(ports, state);
      const result = await run(ports, work).catch((error: unknown) => handleError(ports, work, error));
      return { ...reference, generation: work.record.desired.generation, ...result };
    } catch (error) {
      if (error instanceof LeaseLost) return { ...reference, next: "Done" };
      const fields = { kind, name, execution, generation: state.generation, step: state.next ?? "Validate" };
      ports.log.warn("Step failed", { ...fields, error: describeError(error) });
      throw error;
    }
  });
}

async function beginWork(ports: Ports, state: StepState): Promise<Work> {
  const read = async (): Promise<ResourceRecord> => {
    const record = await readRecord(ports.table, state);
    if (record?.lease?.execution !== state.execution) throw new LeaseLost();
    return record;
  };
  const work: Work = {
    state,
    record: await read(),
    async reread(): Promise<ResourceRecord> {
      work.record = await read();
      return work.record;
    },
    async edit(change: (draft: Draft) => void): Promise<ResourceRecord> {
      work.record = await editRecord(ports, work.record, work.reread, change);
      return work.record;
    },
  };
  return work;
}

async function handleError(ports: Ports, work: Work, error: unknown): Promise<StepResult> {
  if (error instanceof LeaseLost || error instanceof StepFailed) throw error;
  const meaning = meaningOf(error);
  if (meaning === "refused" || meaning === "unavailable")
    throw new StepFailed({ ...wordsOf(error), canPass: meaning === "unavailable" });

  // Nothing of ours is in flight until the retry, so a newer submission need not wait for it.
  await work.edit((draft) => goTo(draft, draft.record.lease?.step ?? "Decide", true));
  if (meaning !== "throttled") throw error;
  // Throttling is never a failure. Queueing, unlike a thousand blind retries, uses EC2's refill as it comes.
  const waitMs = await joinQueue(ports.table, work.state.next ?? "Decide", ports.now(), WRITES_PER_SECOND);
  return { next: "Wait", seconds: Math.ceil(waitMs / 1000) };
}

/** The fence before a write to EC2: false if a pause, a delete or a newer submission has come since the decision. */
export function isStillWanted(record: ResourceRecord, state: StepState): boolean {
  return !record.paused && !record.deleting && record.desired.generation === state.generation;
}
