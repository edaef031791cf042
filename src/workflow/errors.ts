// How errors leave a step. The state machine chooses a retrier by the error's name.
import { meaningOf, safeText, wordsOf } from "../aws/errors.ts";
import type { Answer } from "../model/backend.ts";
import type { Cause } from "../model/reason.ts";

type Failure = Exclude<Answer, { is: "done" }>;

/** Trying again at once cannot help. The state machine goes straight to RecordFailure, which reads the message. */
export class StepFailed extends Error {
  override readonly name = "StepFailed";
  constructor({ reason, message, canPass, isUnknown }: Cause) {
    super(JSON.stringify({ reason, message, canPass, isUnknown }));
  }
}

/** A writer's answer that the step has nothing particular to do about. */
export class CallFailed extends Error {
  override readonly name: string;
  readonly answer: Failure;

  constructor(answer: Failure) {
    super(answer.cause.message);
    this.name = answer.cause.reason;
    this.answer = answer;
  }
}

/** The step cannot go on just now, which is no failure. The workflow waits, and decides again. */
export class TooEarly extends Error {
  override readonly name = "TooEarly";
  readonly seconds: number;

  constructor(seconds = 5) {
    super(`Trying again in ${seconds} s.`);
    this.seconds = seconds;
  }
}

export function failureIn(error: unknown): Failure {
  if (error instanceof CallFailed) return error.answer;
  const [meaning, cause] = [meaningOf(error), wordsOf(error)];
  return meaning === "unknown" ? { is: "unknown", cause } : { is: "refused", meaning, cause };
}

/** Lambda wraps a thrown error as JSON, and a StepFailed carries more JSON as its message. */
export function causeIn({
  Error: reason = "UnknownError",
  Cause: text = "",
}: {
  Error?: string;
  Cause?: string;
}): Cause {
  const message = String(parseObject(text)?.errorMessage ?? text);
  const detail = reason === "StepFailed" ? parseObject(message) : undefined;
  if (!detail) return { reason, message: safeText(message || "The step did not finish."), canPass: true };
  const outlook = { canPass: detail.canPass === true, isUnknown: detail.isUnknown === true || undefined };
  return { reason: String(detail.reason), message: String(detail.message), ...outlook };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch (error) {
    // A cause that Step Functions cut short is shown as it is.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
