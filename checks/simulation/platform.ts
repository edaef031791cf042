// AWS without a socket: the local cloud, the EC2 simulator and a table in memory.
import type { ListExecutionsInput, StartExecutionInput } from "@aws-sdk/client-sfn";
import { type Cloud, createCloud } from "../../src/local/cloud.ts";
import { type Execution, startExecution } from "../../src/local/execution.ts";
import type { Invocation } from "../../src/local/lambdas.ts";
import { type Manifest, readManifest } from "../../src/local/manifest.ts";
import { type Action, createSimulator, type Simulator } from "../../src/simulator/index.ts";
import { type Call, type Effect, isSimulated, shortName } from "./call.ts";
import type { Climate } from "./climate.ts";
import type { Dice } from "./dice.ts";
import type { Faults } from "./faults.ts";
import { MemoryTable } from "./memory-table.ts";
import { sandboxedHandlers } from "./sandboxes.ts";
import type { Timeline } from "./timeline.ts";

const MANIFEST: Manifest = readManifest();

export interface PlatformOptions {
  climate: Climate;
  dice: Dice;
  faults: Faults;
  timeline: Timeline;
  /** Stands at the services' door, behind the faults. */
  intercept(call: Call, perform: Effect): unknown;
  onLog(line: string): void;
}

export class Platform {
  readonly simulator: Simulator;
  readonly table: MemoryTable;
  readonly cloud: Cloud;
  private readonly redriven: Execution[] = [];
  private readonly timeline: Timeline;

  constructor({ climate, dice, faults, timeline, intercept, onLog }: PlatformOptions) {
    const { timings, behaviour, pageSize } = climate;
    this.timeline = timeline;
    this.table = new MemoryTable(pageSize, dice.pick([0, 1_000, 20_000]));
    this.simulator = createSimulator({ seed: dice.between(0, 2 ** 31), timings, behaviour, callLogLimit: 0 });
    this.simulator.control.setMaxPageSize(pageSize);
    const effect: Effect = (call) => intercept(call, (sent) => this.perform(sent));
    this.cloud = createCloud({
      manifest: MANIFEST,
      handlers: sandboxedHandlers((call) => faults.carry(call, effect)),
      runtimeFor: ({ env }) => ({
        env,
        now: () => Date.now(),
        randomId: () => dice.id(),
        write: onLog,
        connect: (service) => {
          throw new Error(`Only a sandbox can connect to ${service}.`);
        },
      }),
      aroundInvocation: (invocation, run) => faults.invoke(invocation, () => this.traced(invocation, run)),
      relayEvent: (event, deliver) => faults.relay(event, deliver),
      newId: () => dice.id(),
      write: onLog,
    });
    this.simulator.onEvent((event) => faults.relay(event, this.cloud.deliver));
  }

  executions(): Execution[] {
    return [...this.cloud.workflows.all(), ...this.redriven];
  }

  running(): Execution[] {
    return this.executions().filter(({ status }) => status === "RUNNING");
  }

  /** As `RedriveExecution`: it goes on from the state that it stopped in, with that state's old input. */
  redrive({ arn, name, states }: Execution): boolean {
    const last = states.at(-1);
    if (!last || this.running().some((other) => other.name === name)) return false;
    const { definition, tasks } = MANIFEST.stateMachine;
    const execution = startExecution(
      { arn, name, input: JSON.stringify(last.input) },
      {
        definition: { ...definition, StartAt: last.name },
        runTask: (state, event) =>
          this.cloud.lambdas.invoke({
            function: tasks[state] ?? state,
            trigger: "task",
            event,
            state,
            execution: name,
          }),
        onTransition: () => this.cloud.usage.transitions++,
        onEnd: () => this.timeline.add("step", `${shortName(name)} has ended again`),
      },
    );
    this.redriven.push(execution);
    return true;
  }

  close(): void {
    for (const execution of this.redriven) execution.abort();
    this.cloud.close();
    this.simulator.close();
  }

  private async traced({ trigger, state, execution = "" }: Invocation, run: () => Promise<unknown>): Promise<unknown> {
    this.timeline.count("invocations", trigger);
    if (trigger === "schedule") this.timeline.add("step", "scan");
    if (trigger !== "task") return run();
    const step = `${shortName(execution)} ${state}`;
    try {
      const result = (await run()) as { next?: string; seconds?: number };
      this.timeline.add("step", `${step} > ${result.next}${result.seconds ? ` ${result.seconds} s` : ""}`);
      return result;
    } catch (error) {
      this.timeline.add("step", `${step} threw ${String(error).slice(0, 200)}`);
      throw error;
    }
  }

  private perform(call: Call): unknown {
    const { service, action, args } = call;
    if (service === "table") return Reflect.apply(Reflect.get(this.table, action), this.table, args);
    const [input] = args;
    if (isSimulated(call)) return this.simulator.call(action as Action, input as never);

    const awake = this.redriven.filter(({ status }) => status === "RUNNING");
    if (action === "StartExecution" && awake.some(({ name }) => name === (input as StartExecutionInput).name))
      return {};
    if (action !== "ListExecutions") return Reflect.get(this.cloud.calls, action)(input);
    const page = this.cloud.calls.ListExecutions(input as ListExecutionsInput);
    return { ...page, executions: [...(page.executions ?? []), ...awake.map(({ name }) => ({ name }))] };
  }
}
