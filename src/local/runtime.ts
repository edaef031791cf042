import { randomBytes } from "node:crypto";
import type { Connection, Runtime, Services } from "../runtime/runtime.ts";
import type { FunctionManifest } from "./manifest.ts";
import type { Usage } from "./usage.ts";

export interface ServiceCall {
  function: string;
  service: keyof Services;
  /** An AWS action such as `RequestSpotFleet`, or for the table a method such as `put`. */
  action: string;
  /** The command's input, or the method's first argument. */
  input: unknown;
}

/** Stands between a handler and a service, outside the SDK's retries. It may call `run` late or never, and may throw. */
export type CallHook = (call: ServiceCall, run: () => Promise<unknown>) => Promise<unknown>;

export interface RuntimeOptions {
  connection(service: keyof Services, functionName: string): Connection;
  /** What a function gets in place of the clients that it would make. */
  standIns: Partial<Services>;
  usage: Usage;
  write(line: string): void;
  aroundCall: CallHook;
}

const IAM_PREFIX = {
  ec2: "ec2",
  elb: "elasticloadbalancing",
  classicElb: "elasticloadbalancing",
  ecs: "ecs",
  cloudwatch: "cloudwatch",
  quotas: "servicequotas",
  autoscaling: "application-autoscaling",
  pricing: "pricing",
  ssm: "ssm",
  sfn: "states",
  events: "events",
  sqs: "sqs",
} as const;
const IAM_ACTION: Readonly<Record<string, string>> = { DeleteMessageBatch: "DeleteMessage" };

export function localRuntime({ name, env }: FunctionManifest, options: RuntimeOptions): Runtime {
  const { usage, aroundCall } = options;

  function intercept(service: keyof Services, method: string, first: unknown, run: () => unknown): Promise<unknown> {
    // The table's own server counts its actions, which only it can see.
    if (service === "table")
      return aroundCall({ function: name, service, action: method, input: first ?? {} }, async () => run());
    const { schema, input } = first as { schema: [kind: number, namespace: string, action: string]; input: unknown };
    const [, , action] = schema;
    usage.countAction(name, `${IAM_PREFIX[service]}:${IAM_ACTION[action] ?? action}`);
    return aroundCall({ function: name, service, action, input }, async () => run());
  }

  return {
    env,
    now: () => Date.now(),
    randomId: () => randomBytes(16).toString("hex"),
    write: (line) => {
      usage.logBytes += Buffer.byteLength(line);
      options.write(line);
    },
    connect: (service, create) =>
      new Proxy(options.standIns[service] ?? create(options.connection(service, name)), {
        get: (target, key) => {
          const member = Reflect.get(target, key);
          if (typeof member !== "function" || (service !== "table" && key !== "send")) return member;
          return (...args: unknown[]) => intercept(service, String(key), args[0], () => member.apply(target, args));
        },
      }),
  };
}
