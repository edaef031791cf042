import { StateMachine, type StateMachineDefinition } from "aws-local-stepfunctions";
import { asError } from "./errors.ts";
import { LIMITS } from "./limits.ts";

type ExecutionStatus = "RUNNING" | "SUCCEEDED" | "FAILED" | "TIMED_OUT" | "ABORTED";

interface StateVisit {
  name: string;
  enteredAt: number;
  input: unknown;
  output?: unknown;
  /** One for each failed attempt. */
  errors: { error: string; cause: string }[];
}

export interface Execution {
  arn: string;
  name: string;
  /** JSON text, as `StartExecution` got it. */
  input: string;
  output?: string;
  status: ExecutionStatus;
  error?: string;
  cause?: string;
  startedAt: number;
  stoppedAt?: number;
  states: StateVisit[];
  transitions: number;
  historyEvents: number;
  /** As `StopExecution`: a Lambda in flight runs on, and nothing follows it. */
  abort(): void;
}

export interface ExecutionHost {
  definition: StateMachineDefinition;
  runTask(state: string, input: unknown): Promise<unknown>;
  onTransition(): void;
  onEnd(): void;
}

type Run = ReturnType<StateMachine["run"]>;
type Json = Awaited<Run["result"]>;
type LogEvent = Run["eventLogs"] extends AsyncGenerator<infer Event> ? Event : never;
type Ending = Pick<Execution, "status" | "output" | "error" | "cause">;

/** Scheduled, started, and succeeded or failed. */
const EVENTS_PER_ATTEMPT = 3;

// The engine needs it, and Node 20 lacks it.
if (!("withResolvers" in Promise)) {
  Object.defineProperty(Promise, "withResolvers", {
    configurable: true,
    writable: true,
    value: () => {
      const resolvers = {};
      const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
      return { ...resolvers, promise };
    },
  });
}

/** The engine matches on `name`, hands `message` on as the Cause, and asks these two flags first. */
function stateError(name: string, cause: string, recoverable: boolean): Error {
  return Object.assign(new Error(cause), { name, isRetryable: recoverable, isCatchable: recoverable });
}

function tooLarge(value: unknown): boolean {
  return Buffer.byteLength(JSON.stringify(value ?? null)) > LIMITS.statePayloadBytes;
}

/** Runs one execution on the engine, adding the limits and the error shapes of Step Functions that it lacks. */
export function startExecution(identity: Pick<Execution, "arn" | "name" | "input">, host: ExecutionHost): Execution {
  const execution: Execution = {
    ...identity,
    status: "RUNNING",
    startedAt: Date.now(),
    states: [],
    transitions: 0,
    historyEvents: 1,
    abort: () => end({ status: "ABORTED" }),
  };

  async function task(state: string, input: Json): Promise<Json> {
    // The engine starts the first task inside `run`; on AWS, StartExecution answers first.
    await Promise.resolve();
    // An abort only cuts the engine's back-off short: it would go on to use up its retries.
    if (execution.status !== "RUNNING") throw stateError("States.Runtime", "The execution has ended.", false);
    execution.historyEvents += EVENTS_PER_ATTEMPT;
    const result = await host.runTask(state, input).catch((thrown) => {
      const { name, message } = asError(thrown);
      throw stateError(name, JSON.stringify({ errorType: name, errorMessage: message, trace: [] }), true);
    });
    if (tooLarge(result)) throw stateError("States.DataLimitExceeded", `${state} returned too large a result.`, false);
    return result as Json;
  }

  function transition(): void {
    execution.transitions += 1;
    host.onTransition();
  }

  function end(ending: Ending): void {
    if (execution.status !== "RUNNING") return;
    Object.assign(execution, ending, { stoppedAt: Date.now() });
    execution.historyEvents += 1;
    transition();
    run.abort();
    host.onEnd();
  }

  function record(event: LogEvent): void {
    const visit = execution.states.at(-1);
    switch (event.type) {
      case "StateEntered":
        execution.states.push({ name: event.state.name, enteredAt: Date.now(), input: event.state.input, errors: [] });
        execution.historyEvents += 1;
        transition();
        break;
      case "StateExited":
        if (visit) visit.output = event.state.output;
        execution.historyEvents += 1;
        if (tooLarge(event.state.output)) {
          end({
            status: "FAILED",
            error: "States.DataLimitExceeded",
            cause: `${visit?.name} has too large an output.`,
          });
        }
        break;
      case "StateFailed":
        visit?.errors.push({ error: event.Error, cause: String(event.Cause) });
        break;
      case "StateRetried":
        transition();
        break;
      case "ExecutionSucceeded":
        end({ status: "SUCCEEDED", output: JSON.stringify(event.output) });
        break;
      case "ExecutionFailed":
        end({ status: "FAILED", error: event.Error, cause: String(event.Cause) });
        break;
      case "ExecutionTimeout":
        end({ status: "TIMED_OUT" });
        break;
    }
    if (execution.historyEvents >= LIMITS.historyEvents) {
      const cause = `The execution reached the maximum number of history events (${LIMITS.historyEvents}).`;
      end({ status: "FAILED", error: "States.Runtime", cause });
    }
  }

  async function follow(): Promise<void> {
    for await (const event of run.eventLogs) if (execution.status === "RUNNING") record(event);
  }

  const tasks = Object.keys(host.definition.States).map((state) => [state, (input: Json) => task(state, input)]);
  // The validator refuses the unresolved `${...}` resources, and would cost more than the execution itself.
  const run = new StateMachine(host.definition, { validationOptions: { noValidate: true } }).run(
    JSON.parse(identity.input),
    {
      context: { Execution: { Id: identity.arn, Name: identity.name } },
      overrides: { taskResourceLocalHandlers: Object.fromEntries(tasks) },
    },
  );
  transition();
  // The event log reports every way in which `result` can reject.
  void Promise.allSettled([run.result]);
  void follow();
  return execution;
}
