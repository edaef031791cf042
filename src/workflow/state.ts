// The whole state of an execution: a reference to a resource, and where to go next. It holds nothing from the spec.
import type { Ref } from "../model/resource.ts";
import type { Step } from "../model/step.ts";

/** An execution with another version was started by another release, for another state machine, and just ends. */
export const STATE_VERSION: number = 6;

export type Destination = Step | "Wait" | "Done";

export interface StepResult {
  /** Left out to go on to the step's usual successor. */
  next?: Destination;
  seconds?: number;
  /** A read of EC2 made since this time, and left in the table, may be used. */
  readSince?: number;
}

export interface StepState extends Ref, Omit<StepResult, "next"> {
  execution: string;
  version?: number;
  steps?: number;
  /** Always present in a step's output, since a Choice fails on a field that is missing. */
  next?: Destination | "Continue";
  /** With `Wait`: the state that follows the wait. */
  afterWait?: StepState;
  /** It ends with its lease still held. A rule looks for this word, so that no other success costs an event. */
  unfinished?: true;
  /** A Catch puts the error here, under the name of the step that failed. */
  failed?: Partial<Record<Step, { Error?: string; Cause?: string }>>;
}

/** The kind and the name come first: that is how the event for an execution's end is read. */
export function firstState({ kind, name }: Ref, execution: string): StepState {
  return { kind, name, execution, version: STATE_VERSION };
}
