// What all steps share: the fence around their writes, and what becomes of an error.
import { followStack } from "../core/pause.ts";
import type { Resource } from "../model/resource.ts";
import type { Step } from "../model/step.ts";
import { type Handler, lambda } from "../runtime/lambda.ts";
import { describeError, type LogFields } from "../runtime/log.ts";
import { joinQueue } from "../store/pacing.ts";
import type { Ports } from "../store/ports.ts";
import { type Edit, editRecord, readRecord } from "../store/records.ts";
import { openStack } from "../store/stack.ts";
import { failureIn, StepFailed, TooEarly } from "./errors.ts";
import { resting, withdrawn } from "./lease.ts";
import { STATE_VERSION, type StepResult, type StepState } from "./state.ts";

export type StepHandler = Handler<StepState, StepState>;

export interface Work {
  state: StepState;
  /** The newest copy that this step has read or written. */
  resource: Resource;
  /** Reads the record again. Ends the execution if the lease is lost. */
  reread(): Promise<Resource>;
  /** A write fenced by the lease. */
  edit(edit: Edit): Promise<Resource>;
}

type StepFunction<P> = (ports: P, work: Work) => Promise<StepResult>;

/** Go on to the step's usual successor. */
export const CONTINUE: StepResult = {};

// With retries a step adds up to about 40 history events, and an execution may have 25,000.
const MAX_STEPS = 500;
// Just under EC2's refill rate for the calls that change fleets.
const WRITES_PER_SECOND = 4.6;

class LeaseLost extends Error {
  override readonly name = "LeaseLost";
}

export function stepHandler<P extends Ports>(
  step: Step | "RecordFailure",
  ports: P,
  run: StepFunction<P>,
): StepHandler {
  const about = ({ kind, name, execution }: StepState): LogFields => ({ kind, name, execution, step });
  return lambda(ports.log, about, async (state, log): Promise<StepState> => {
    const { kind, name, execution, version, steps = 0 } = state;
    const reference = { kind, name, execution, version, steps: steps + 1 };
    // The lease is kept: the event for this execution's end, or the scan, hands it to a fresh one.
    const unfinished =
      state.unfinished ?? (version !== STATE_VERSION || (steps >= MAX_STEPS && !state.failed) || undefined);
    if (unfinished || state.next === "Done") return { ...reference, next: "Done", unfinished };
    // The step before has no Choice after it, so its wish to wait is passed on.
    if (state.next === "Wait" && !state.failed) return state;
    try {
      const logged = { ...ports, log };
      const work = await beginWork(logged, state);
      const result = await run(logged, work).catch((error: unknown) => recover(logged, step, work, error));
      return stateAfter(reference, result);
    } catch (error) {
      if (error instanceof LeaseLost) return { ...reference, next: "Done" };
      log.warn("Step failed", { error: describeError(error) });
      throw error;
    }
  });
}

function stateAfter(reference: StepState, { next, seconds, readSince }: StepResult): StepState {
  if (next === "Wait") return { ...reference, next, seconds, afterWait: { ...reference, readSince } };
  return { ...reference, next: next ?? "Continue", readSince };
}

async function beginWork(ports: Ports, state: StepState): Promise<Work> {
  const read = async (): Promise<Resource> => {
    const resource = await readRecord(ports.table, state);
    if (resource?.lease?.execution !== state.execution) throw new LeaseLost();
    return resource;
  };
  // The stack's pause comes as a user's command would: it is noted, and withdraws the task.
  const readWithStack = async (): Promise<Resource> => {
    const [resource, stack] = await Promise.all([read(), openStack(ports)]);
    return editRecord(ports, resource, read, (current, now) => {
      const followed = followStack(current, stack, now);
      return followed === current ? current : withdrawn(followed);
    });
  };
  const work: Work = {
    state,
    resource: await readWithStack(),
    async reread(): Promise<Resource> {
      work.resource = await readWithStack();
      return work.resource;
    },
    async edit(edit: Edit): Promise<Resource> {
      work.resource = await editRecord(ports, work.resource, read, edit);
      return work.resource;
    },
  };
  return work;
}

async function recover(ports: Ports, step: string, work: Work, error: unknown): Promise<StepResult> {
  if (error instanceof LeaseLost || error instanceof StepFailed) throw error;
  if (error instanceof TooEarly) {
    await work.edit(resting);
    return { next: "Wait", seconds: error.seconds };
  }
  const failure = failureIn(error);
  const meaning = failure.is === "refused" ? failure.meaning : undefined;
  if (meaning === "refused" || meaning === "unavailable")
    throw new StepFailed({ ...failure.cause, canPass: meaning === "unavailable" });

  // Nothing of ours is in flight until the retry, so a newer submission need not wait for it.
  await work.edit(resting);
  if (meaning !== "throttled") throw error;
  // Throttling is never a failure. Queueing, unlike a thousand blind retries, uses EC2's refill as it comes.
  const waitMs = await joinQueue(ports.table, step, ports.now(), WRITES_PER_SECOND);
  return { next: "Wait", seconds: Math.ceil(waitMs / 1000) };
}
