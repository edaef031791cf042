import { randomUUID } from "node:crypto";
import { asError } from "./errors.ts";
import { type BusEvent, createEventBus, type EventBus, type EventContent } from "./event-bus.ts";
import { createEventSource } from "./event-source.ts";
import type { Execution } from "./execution.ts";
import { createGateway, type Gateway } from "./gateway.ts";
import { createLambdas, type LambdaOptions, type Lambdas } from "./lambdas.ts";
import { keepLatest } from "./limits.ts";
import type { Manifest } from "./manifest.ts";
import { Queue } from "./queue.ts";
import { createServiceCalls, type ServiceCalls } from "./service-calls.ts";
import { Usage } from "./usage.ts";
import { createWorkflows, type Workflows } from "./workflows.ts";

export interface CloudOptions extends Pick<LambdaOptions, "manifest" | "handlers" | "runtimeFor" | "aroundInvocation"> {
  /** Takes the JSON log lines that AWS itself would write, such as for a Lambda that threw. */
  write?(line: string): void;
  /** Carries each event from Step Functions to the bus. It may drop, delay or double it. */
  relayEvent?(event: BusEvent, deliver: (event: BusEvent) => void): void;
  /** Ids of requests and events. Default: random UUIDs. */
  newId?(): string;
  keepExecutions?: number;
  usage?: Usage;
}

export interface Cloud {
  readonly manifest: Manifest;
  readonly lambdas: Lambdas;
  readonly workflows: Workflows;
  readonly bus: EventBus;
  readonly queue: Queue;
  readonly gateway: Gateway;
  readonly calls: ServiceCalls;
  readonly usage: Usage;
  /** The latest 10,000 events that handlers put on the bus. */
  readonly publishedEvents: readonly BusEvent[];
  /** Puts an event on the bus, and logs a failure. */
  deliver(event: BusEvent): void;
  /** Resolves once every event in the queue has been tried. */
  caughtUp(): Promise<void>;
  /** Fires the schedule once. Answers what the scan returned, or throws what it threw. */
  scan(): Promise<unknown>;
  /** Logs a failure that has no caller to go to. */
  report(message: string, thrown: unknown, fields?: Record<string, unknown>): void;
  close(): void;
}

/**
 * Lambda, Step Functions, EventBridge, SQS and API Gateway, wired as `serverless.yml` says, with no socket or file.
 * Time comes from the global `Date` and `setTimeout`, and retry jitter from `Math.random`: a simulation replaces those.
 */
export function createCloud(options: CloudOptions): Cloud {
  const { manifest, newId = randomUUID, usage = new Usage(), relayEvent = (event, send) => send(event) } = options;
  const publishedEvents: BusEvent[] = [];
  let closed = false;

  function report(message: string, thrown: unknown, fields?: Record<string, unknown>): void {
    if (closed) return;
    options.write?.(JSON.stringify({ level: "ERROR", message, ...fields, error: String(asError(thrown)) }));
  }

  function deliver(event: BusEvent): void {
    try {
      bus.deliver(event);
    } catch (thrown) {
      report("An event could not be matched", thrown);
    }
  }

  function publish(event: BusEvent): void {
    usage.publishedEvents += 1;
    keepLatest(publishedEvents, event, 10_000);
    deliver(event);
  }

  const lambdas = createLambdas({ ...options, usage, newId });
  const { consumer } = manifest.queue;
  const queue: Queue = new Queue({
    declared: manifest.queue,
    usage,
    newId,
    onVisible: () => source.poll(),
    onDeadLetter: ({ receives }) =>
      report("An event went to the dead letters", new Error(`It failed ${receives} times.`), { function: consumer }),
  });
  const source = createEventSource(manifest, queue, lambdas, (thrown) => {
    const fields = { function: consumer, error: String(asError(thrown)) };
    if (!closed) options.write?.(JSON.stringify({ level: "WARN", message: "A batch of events failed", ...fields }));
  });
  const bus = createEventBus(manifest, queue, newId);
  const workflows = createWorkflows({
    manifest,
    lambdas,
    usage,
    keepExecutions: options.keepExecutions,
    onStatusChange: (execution) => relayEvent(bus.envelope(statusChange(manifest, execution)), deliver),
  });

  return {
    manifest,
    lambdas,
    workflows,
    bus,
    queue,
    deliver,
    caughtUp: source.caughtUp,
    usage,
    publishedEvents,
    report,
    calls: createServiceCalls({ manifest, workflows, bus, queue, newId, publish }),
    gateway: createGateway({
      manifest,
      lambdas,
      usage,
      newId,
      onFailure: (name, error) => report("A request failed", error, { function: name }),
    }),
    scan: async () => {
      const scheduled = manifest.functions.find(({ scheduleSeconds }) => scheduleSeconds !== undefined);
      if (!scheduled) throw new Error("serverless.yml has no scheduled function.");
      const rule = `arn:aws:events:${manifest.region}:${manifest.accountId}:rule/${scheduled.name}`;
      const event = bus.envelope({
        source: "aws.events",
        "detail-type": "Scheduled Event",
        resources: [rule],
        detail: {},
      });
      return lambdas.invoke({ function: scheduled.name, trigger: "schedule", event });
    },
    close: () => {
      closed = true;
      queue.close();
      workflows.close();
      lambdas.close();
    },
  };
}

function statusChange(manifest: Manifest, execution: Execution): EventContent {
  return {
    source: "aws.states",
    "detail-type": "Step Functions Execution Status Change",
    resources: [execution.arn],
    detail: {
      executionArn: execution.arn,
      stateMachineArn: manifest.stateMachine.arn,
      name: execution.name,
      status: execution.status,
      startDate: execution.startedAt,
      stopDate: execution.stoppedAt ?? null,
      input: execution.input,
      inputDetails: { included: true },
      output: execution.output ?? null,
      outputDetails: execution.output === undefined ? null : { included: true },
      error: execution.error ?? null,
      cause: execution.cause ?? null,
    },
  };
}
