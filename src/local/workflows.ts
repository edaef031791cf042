import { ServiceError } from "./errors.ts";
import { type Execution, startExecution } from "./execution.ts";
import type { Lambdas } from "./lambdas.ts";
import { LIMITS } from "./limits.ts";
import type { Manifest } from "./manifest.ts";
import type { Usage } from "./usage.ts";

export interface WorkflowOptions {
  manifest: Manifest;
  lambdas: Lambdas;
  usage: Usage;
  onStatusChange(execution: Execution): void;
  /** How many finished executions stay inspectable. Default 2,000. */
  keepExecutions?: number;
}

export interface Workflows {
  start(name: string, input: string): Execution;
  /** Oldest first. */
  all(): Execution[];
  running(): Execution[];
  /** Stops every execution without announcing it, as the end of the process would. */
  close(): void;
}

const EXECUTION_NAME = /^[^\s\p{Cc}<>{}[\]?*"#%\\^|~`$&,;:/]{1,80}$/u;
const REMEMBERED_NAMES = 100_000;

/** One standard state machine and its executions. */
export function createWorkflows(options: WorkflowOptions): Workflows {
  const { lambdas, usage, keepExecutions = 2000 } = options;
  const { arn: machineArn, definition, tasks } = options.manifest.stateMachine;
  const executions = new Map<string, Execution>();
  const running = new Map<string, Execution>();
  const finished = new Set<string>();
  const usedNames = new Set<string>();
  let closed = false;

  function retire(execution: Execution): void {
    running.delete(execution.name);
    finished.add(execution.name);
    for (const name of dropOldest(finished, keepExecutions)) executions.delete(name);
    if (!closed) options.onStatusChange(execution);
  }

  function start(name: string, input: string): Execution {
    if (closed) throw new ServiceError("StateMachineDeleting", "The local stack has stopped.");
    checkStart(name, input);
    const arn = `${machineArn.replace(":stateMachine:", ":execution:")}:${name}`;
    const twin = running.get(name);
    if (twin?.input === input) return twin;
    if (twin || usedNames.has(name)) {
      throw new ServiceError("ExecutionAlreadyExists", `Execution Already Exists: '${arn}'`);
    }
    const execution: Execution = startExecution(
      { arn, name, input },
      {
        definition,
        runTask: (state, event) =>
          lambdas.invoke({ function: tasks[state] ?? state, trigger: "task", event, state, execution: name }),
        onTransition: () => usage.transitions++,
        onEnd: () => retire(execution),
      },
    );
    executions.set(name, execution);
    running.set(name, execution);
    dropOldest(usedNames.add(name), REMEMBERED_NAMES);
    usage.executions += 1;
    options.onStatusChange(execution);
    return execution;
  }

  return {
    start,
    all: () => [...executions.values()],
    running: () => [...running.values()],
    close: () => {
      closed = true;
      for (const execution of running.values()) execution.abort();
    },
  };
}

function checkStart(name: string, input: string): void {
  if (!EXECUTION_NAME.test(name)) throw new ServiceError("InvalidName", `Invalid Name: '${name}'`);
  if (Buffer.byteLength(input) > LIMITS.statePayloadBytes) {
    throw new ServiceError("ValidationException", `The input is over ${LIMITS.statePayloadBytes} bytes.`);
  }
  try {
    JSON.parse(input);
  } catch {
    throw new ServiceError("InvalidExecutionInput", "The input is not JSON.");
  }
}

function dropOldest(names: Set<string>, limit: number): string[] {
  const dropped: string[] = [];
  if (names.size <= limit) return dropped;
  for (const name of names) {
    names.delete(name);
    dropped.push(name);
    if (names.size <= limit) break;
  }
  return dropped;
}
