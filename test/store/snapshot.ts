// A snapshot is a release's table, EC2 and executions at one instant, with what that release did from there.
// This file opens one on any code, from the outside. The generator in checks/fixtures and the test both use it.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import type { Execution, ExecutionHost, startExecution } from "../../src/local/execution.ts";
import type { Control, createSimulator, Simulator } from "../../src/simulator/index.ts";
import type { startTestStack, TestStack } from "../support/stack.ts";
import type { useVirtualTime } from "../support/virtual-time.ts";
import { type Outcome, outcomeOf, type Write, writesOf } from "./snapshot-effects.ts";

const MINUTE = 60_000;

/** The code to run: today's, or a release's. */
export interface Code {
  startTestStack: typeof startTestStack;
  useVirtualTime: typeof useVirtualTime;
  createSimulator: typeof createSimulator;
  startExecution: typeof startExecution;
}

export interface Machine {
  definition: ExecutionHost["definition"];
  /** The function behind each Task state. */
  tasks: Record<string, string>;
}

/** A method of the simulator's `control`, and its arguments. */
export type Dial = { [Name in keyof Control]: [Name, ...Parameters<Control[Name]>] }[keyof Control];

/** Something that happens after the scan of that minute. */
export type Cue = { minute: number } & ({ dial: Dial } | { request: [method: string, path: string, body?: unknown] });

export interface Frozen {
  /** The resource's path in the API. */
  path: string;
  now: number;
  items: ({ pk: string; sk: string } & Record<string, unknown>)[];
  /** The simulator's journal. */
  ec2: string;
  /** Those in flight. `input` is the state's, and `startInput` the execution's. */
  executions: { arn: string; name: string; startInput: string; state: string; input: unknown }[];
  /** The journal holds no dials. Only the first is in place before EC2 moves. */
  dials: Dial[];
  cues: Cue[];
  minutes: number;
}

export interface Course {
  writes: Write[];
  /** Seconds until the first new execution, or null if there was none. */
  firstExecution: number | null;
  fewestInstances: number;
  /** How the frozen executions ended, if they were continued. */
  endings: string[];
  outcome: Outcome;
}

export interface Snapshot extends Frozen {
  /** By path, before any work ran. */
  answers: Record<string, unknown>;
  /** With the frozen executions lost, as in a local restart. */
  restarted: Course;
  /** With them still running, as in a deploy. */
  continued?: Course;
  /** It differs from the snapshot before it only in where its execution stands. */
  sameTable?: boolean;
}

/** Each file holds many snapshots by name: they have so much in common that they pack far better together. */
export function readBundles(directory: string): Record<string, Snapshot>[] {
  return readdirSync(directory)
    .filter((file) => file.endsWith(".json.br"))
    .map((file) => JSON.parse(brotliDecompressSync(readFileSync(join(directory, file))).toString()));
}

export function turn({ control }: Simulator, [name, ...values]: Dial): void {
  Reflect.apply(control[name], control, values);
}

export async function withOpened<T>(code: Code, frozen: Frozen, use: (stack: TestStack) => Promise<T>): Promise<T> {
  const dataDir = mkdtempSync(join(tmpdir(), "spotkeeper-snapshot-"));
  const time = code.useVirtualTime(frozen.now);
  let simulator: Simulator | undefined;
  let stack: TestStack | undefined;
  try {
    writeFileSync(join(dataDir, "ec2.jsonl"), frozen.ec2);
    let lag = 0;
    // The release's answers were taken from a simulator in which instances needed no time to boot.
    const asReleased = { timings: { pendingMs: 0, bootMs: 0 }, behaviour: { shortageShowsAs: "pending" } } as const;
    simulator = code.createSimulator({ dataDir, seed: 1, now: () => Date.now() - lag, ...asReleased });
    // Turning a dial first plays what is due, which would fill an empty pool. A moment earlier, nothing is due.
    lag = 1;
    for (const dial of frozen.dials) turn(simulator, dial);
    lag = 0;
    stack = await code.startTestStack({ simulator, now: frozen.now });
    const { table } = stack;
    await stack.finish(Promise.all(frozen.items.map((item) => table.put(withBytes(item)))));
    return await use(stack);
  } finally {
    await stack?.close();
    simulator?.close();
    time.release();
    rmSync(dataDir, { recursive: true });
  }
}

function withBytes(item: Frozen["items"][number]): Frozen["items"][number] {
  const entries = Object.entries(item).map(([name, value]) => {
    const base64 = (value as { base64?: string } | null)?.base64;
    return [name, base64 === undefined ? value : Buffer.from(base64, "base64")];
  });
  return Object.fromEntries(entries);
}

export async function answersOf(stack: TestStack, { path }: Frozen): Promise<Snapshot["answers"]> {
  const answers: Snapshot["answers"] = {};
  for (const url of [path, `${path}/events?limit=1000`, `${path}/revisions`]) {
    const { status, body } = await stack.api("GET", url);
    // The steps are the workflow's own business.
    if (url === path) delete body.status?.step;
    answers[url] = { status, body };
  }
  return answers;
}

/** Scans at once and then each minute. `begin` continues the frozen executions. */
export async function goOn(stack: TestStack, frozen: Frozen, begin: () => Execution[] = () => []): Promise<Course> {
  const { simulator } = stack;
  const running = (): number => simulator.instances().filter(({ state }) => state === "running").length;
  let fewestInstances = running();
  simulator.onChange(() => {
    fewestInstances = Math.min(fewestInstances, running());
  });
  const old = begin();

  for (let minute = 0; minute < frozen.minutes; minute++) {
    await stack.scan();
    for (const cue of frozen.cues.filter((one) => one.minute === minute)) {
      if ("dial" in cue) turn(simulator, cue.dial);
      else {
        const { status, body } = await stack.api(...cue.request);
        if (status >= 300) throw new Error(`${cue.request[1]} answered ${status}: ${JSON.stringify(body)}`);
      }
    }
    await stack.advance(Math.max(0, frozen.now + (minute + 1) * MINUTE - Date.now()));
  }

  const [first] = stack.executions;
  const course = {
    writes: writesOf(simulator, frozen),
    firstExecution: first ? Math.round((first.startedAt - frozen.now) / 1000) : null,
    fewestInstances,
    endings: old.map(({ status, error, cause }) => [status, error, cause].filter(Boolean).join(": ")),
    outcome: await outcomeOf(stack, frozen),
  };
  for (const execution of old) execution.abort();
  return course;
}

/** As after a deploy: each execution keeps its definition and its place, and calls whatever the functions now are. */
export function continueExecutions(code: Code, stack: TestStack, frozen: Frozen, machine: Machine): Execution[] {
  const { lambdas, bus, manifest } = stack.cloud;
  const old = frozen.executions.map(({ arn, name, startInput, state: StartAt, input }) => {
    const execution: Execution = code.startExecution(
      { arn, name, input: JSON.stringify(input) },
      {
        definition: { ...machine.definition, StartAt },
        runTask: (state, event) =>
          lambdas.invoke({ function: machine.tasks[state] ?? state, trigger: "task", event, state, execution: name }),
        onTransition: () => undefined,
        onEnd: () => {
          const { status, output = null } = execution;
          if (status === "ABORTED") return;
          const stateMachineArn = manifest.stateMachine.arn;
          const detail = { executionArn: arn, stateMachineArn, name, status, input: startInput, output };
          const type = "Step Functions Execution Status Change";
          bus.deliver(bus.envelope({ source: "aws.states", "detail-type": type, resources: [arn], detail }));
        },
      },
    );
    return execution;
  });

  // The local Step Functions did not start them, so it would neither list them nor know their names.
  stack.aroundCall(async ({ action, input }, run) => {
    if (action === "ListExecutions") {
      const page = (await run()) as { executions?: unknown[] };
      const listed = old.filter(({ status }) => status === "RUNNING");
      const more = listed.map(({ arn, name, status }) => ({ executionArn: arn, name, status }));
      return { ...page, executions: [...(page.executions ?? []), ...more] };
    }
    const twin = action === "StartExecution" && old.find(({ name }) => name === (input as { name?: string }).name);
    if (!twin) return run();
    if (twin.status === "RUNNING") return { executionArn: twin.arn };
    throw Object.assign(new Error(`Execution Already Exists: '${twin.arn}'`), { name: "ExecutionAlreadyExists" });
  });
  return old;
}
