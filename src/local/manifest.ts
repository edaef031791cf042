import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { StateMachineDefinition } from "aws-local-stepfunctions";
import { parse } from "yaml";
import { distinct } from "../lib/collections.ts";
import { packageRoot } from "../lib/package-root.ts";
import type { EventPattern } from "./event-pattern.ts";

export interface Place {
  region: string;
  accountId: string;
}

export const LOCAL_PLACE: Readonly<Place> = { region: "us-east-1", accountId: "111122223333" };

export interface FunctionManifest {
  /** As its file in `functions/` is named. */
  name: string;
  timeoutSeconds: number;
  memoryMb: number;
  env: Record<string, string>;
  routeKeys: string[];
  scheduleSeconds: number | undefined;
}

/** The queue of events: the rules that feed it, and the function that it feeds. */
export interface QueueManifest {
  arn: string;
  url: string;
  patterns: EventPattern[];
  visibilitySeconds: number;
  /** A message that has been received this often, and not deleted, is a dead letter. */
  maxReceives: number;
  consumer: string;
  batchSize: number;
  maxConcurrency: number;
}

export interface TableManifest {
  TableName: string;
  BillingMode: string;
  AttributeDefinitions: { AttributeName: string; AttributeType: string }[];
  KeySchema: { AttributeName: string; KeyType: string }[];
  TimeToLiveSpecification: { AttributeName: string };
}

/** What `serverless.yml` declares, with its references resolved for one account and region. */
export interface Manifest extends Place {
  functions: FunctionManifest[];
  table: TableManifest;
  queue: QueueManifest;
  stateMachine: {
    arn: string;
    definition: StateMachineDefinition;
    /** The function behind each Task state. */
    tasks: Record<string, string>;
  };
}

interface FunctionSource {
  handler: string;
  timeout?: number;
  memorySize?: number | string;
  environment?: Record<string, string>;
  events?: { httpApi?: { method: string; path: string }; schedule?: string; sqs?: MappingSource }[];
}

interface RuleSource {
  EventPattern?: EventPattern;
  Targets?: { Arn: { "Fn::GetAtt"?: string[] } }[];
}

interface MappingSource {
  batchSize: number;
  maximumConcurrency: number;
}

interface QueueSource {
  VisibilityTimeout: number;
  RedrivePolicy: { maxReceiveCount: number };
}

interface StateMachineSource {
  StateMachineName: string;
  Definition: string;
  DefinitionSubstitutions: Record<string, { "Fn::GetAtt": [string, string] }>;
}

interface Source {
  params: { default: Record<string, string | number> };
  provider: { timeout: number; memorySize: number; environment: Record<string, string> };
  functions: Record<string, FunctionSource>;
  resources: {
    Resources: {
      Table: { Properties: TableManifest };
      StateMachine: { Properties: StateMachineSource };
      EventQueue: { Properties: QueueSource };
    };
  };
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { minute: 60, hour: 3600, day: 86_400 };
const QUEUE_NAME = "spotkeeper-events";

export function readManifest(place: Place = LOCAL_PLACE, root: string = packageRoot()): Manifest {
  const raw: Source = parse(readFileSync(join(root, "serverless.yml"), "utf8"), { merge: true, maxAliasCount: -1 });
  const machine = raw.resources.Resources.StateMachine.Properties;
  const arn = `arn:aws:states:${place.region}:${place.accountId}:stateMachine:${machine.StateMachineName}`;
  const source: Source = JSON.parse(JSON.stringify(raw), (_key, value) => {
    if (value?.Ref === "StateMachine") return arn;
    if (value?.Ref === "EventQueue") return queueUrl(place);
    if (value?.Ref === "AWS::AccountId") return place.accountId;
    if (typeof value !== "string") return value;
    const [, file, key] = /^\$\{file\((.+)\):(.+)\}$/.exec(value) ?? [];
    if (file && key) return found(parse(readFileSync(join(root, file), "utf8"))[key], `${key} in ${file}`);
    return value.replace(/\$\{param:(\w+)\}/g, (_all, name) =>
      String(found(raw.params.default[name], `param ${name}`)),
    );
  });
  const file = found(/^\$\{file\((.+)\)\}$/.exec(machine.Definition)?.[1], "file for the state machine");
  const definition: StateMachineDefinition = JSON.parse(readFileSync(join(root, file), "utf8"));
  return {
    region: place.region,
    accountId: place.accountId,
    functions: Object.values(source.functions).map((declared) => readFunction(declared, source.provider, place)),
    table: source.resources.Resources.Table.Properties,
    queue: readQueue(source, place),
    stateMachine: { arn, definition, tasks: readTasks(definition, machine, source.functions) },
  };
}

/** Sets these variables for every function. */
export function withEnvironment(manifest: Manifest, env: Readonly<Record<string, string>>): Manifest {
  const functions = manifest.functions.map((declared) => ({ ...declared, env: { ...declared.env, ...env } }));
  return { ...manifest, functions };
}

function readFunction(declared: FunctionSource, provider: Source["provider"], place: Place): FunctionManifest {
  const events = declared.events ?? [];
  const schedule = events.find((event) => event.schedule)?.schedule;
  return {
    name: functionName(declared),
    timeoutSeconds: declared.timeout ?? provider.timeout,
    memoryMb: Number(declared.memorySize ?? provider.memorySize),
    env: { AWS_REGION: place.region, ...provider.environment, ...declared.environment },
    routeKeys: events.flatMap(({ httpApi }) => (httpApi ? [`${httpApi.method} ${httpApi.path}`] : [])),
    scheduleSeconds: schedule === undefined ? undefined : rateSeconds(schedule),
  };
}

function queueUrl({ region, accountId }: Place): string {
  return `https://sqs.${region}.amazonaws.com/${accountId}/${QUEUE_NAME}`;
}

function feedsQueue({ Targets = [] }: RuleSource): boolean {
  return Targets.some(({ Arn }) => Arn["Fn::GetAtt"]?.[0] === "EventQueue");
}

function readQueue({ functions, resources: { Resources } }: Source, place: Place): QueueManifest {
  const mappings = Object.values(functions).flatMap((declared) =>
    (declared.events ?? []).flatMap(({ sqs }) => (sqs ? [{ ...sqs, consumer: functionName(declared) }] : [])),
  );
  const { consumer, batchSize, maximumConcurrency } = found(mappings[0], "function that reads the queue");
  const { VisibilityTimeout, RedrivePolicy } = Resources.EventQueue.Properties;
  const all: { Properties?: object }[] = Object.values(Resources);
  const rules = all.map(({ Properties = {} }) => Properties as RuleSource).filter(feedsQueue);
  return {
    arn: `arn:aws:sqs:${place.region}:${place.accountId}:${QUEUE_NAME}`,
    url: queueUrl(place),
    patterns: distinct(rules.map((rule) => rule.EventPattern)),
    visibilitySeconds: VisibilityTimeout,
    maxReceives: RedrivePolicy.maxReceiveCount,
    consumer,
    batchSize,
    maxConcurrency: maximumConcurrency,
  };
}

function readTasks(
  definition: StateMachineDefinition,
  machine: StateMachineSource,
  functions: Source["functions"],
): Record<string, string> {
  const tasks: Record<string, string> = {};
  for (const [name, state] of Object.entries(definition.States)) {
    if (state.Type !== "Task") continue;
    const substitution = machine.DefinitionSubstitutions[state.Resource.slice("${".length, -1)];
    const [logicalId] = found(substitution, `substitution for ${state.Resource}`)["Fn::GetAtt"];
    const key = logicalId.replace(/^(.)(.*)LambdaFunction$/, (_all, first, rest) => first.toLowerCase() + rest);
    tasks[name] = functionName(found(functions[key], `function ${key}`));
  }
  return tasks;
}

function functionName(declared: FunctionSource): string {
  return basename(declared.handler, ".handler");
}

function rateSeconds(expression: string): number {
  const [, count, unit = ""] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  return Number(count) * found(UNIT_SECONDS[unit], `rate in the schedule "${expression}"`);
}

function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`serverless.yml has no ${what}.`);
  return value;
}
