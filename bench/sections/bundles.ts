import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { distinct } from "../../src/lib/collections.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import { type Context, ensure, type Result, repeat } from "../section.ts";
import { bundlePath, hostLambda } from "../support/lambda.ts";
import { count, duration, median, spread } from "../support/tables.ts";

const MAX_BYTES = 500_000;
const IAM_PREFIXES: Readonly<Record<string, string>> = {
  "Application Auto Scaling": "application-autoscaling",
  CloudWatch: "cloudwatch",
  DynamoDB: "dynamodb",
  EC2: "ec2",
  ECS: "ecs",
  "Elastic Load Balancing": "elasticloadbalancing",
  "Elastic Load Balancing v2": "elasticloadbalancing",
  EventBridge: "events",
  Pricing: "pricing",
  "Service Quotas": "servicequotas",
  SFN: "states",
  SQS: "sqs",
  SSM: "ssm",
};

interface Template {
  functions: Record<string, { handler: string; role: string }>;
  resources: { Resources: Record<string, unknown> };
}

interface Bundle {
  name: string;
  bytes: number;
  initMs: number[];
  clients: string[];
  unused: string[];
}

async function inspect(context: Context, name: string, role: unknown): Promise<Bundle> {
  const code = await readFile(bundlePath(name));
  // Every SDK client's default configuration names its service this way, and minifying keeps it.
  const found = [...code.toString().matchAll(/serviceId:\w+\?\.serviceId\?\?"([^"]+)"/g)];
  const clients = distinct(found.flatMap(([, service]) => service ?? [])).sort();
  ensure(clients.length > 0, `No SDK client was recognised in ${name}. The SDK may name them differently now.`);
  const allowed = JSON.stringify(role);
  return {
    name,
    bytes: code.length,
    initMs: await repeat(context, 5, async () => (await hostLambda(name, 0, {}))[0].initMs),
    clients,
    unused: clients.filter((client) => !new RegExp(`"${IAM_PREFIXES[client]}:[A-Z]`).test(allowed)),
  };
}

function kilobytes(bytes: number): string {
  return `${count(Math.round(bytes / 1000))} kB`;
}

export async function bundles(context: Context): Promise<Result> {
  const text = await readFile(join(packageRoot(), "serverless.yml"), "utf8");
  const { functions, resources }: Template = parse(text, { merge: true, maxAliasCount: -1 });
  const all: Bundle[] = [];
  for (const { handler, role } of Object.values(functions)) {
    all.push(await inspect(context, basename(handler, ".handler"), resources.Resources[role]));
  }
  const largest = Math.max(...all.map(({ bytes }) => bytes));
  const slowest = Math.max(...all.map(({ initMs }) => median(initMs)));
  const unused = all.flatMap(({ name, unused }) => unused.map((client) => `${client} in ${name}`));
  return {
    verdicts: [
      {
        work: "Largest Lambda bundle",
        ours: `${kilobytes(largest)}; the slowest loads in ${duration(slowest)}`,
        target: `under ${kilobytes(MAX_BYTES)}`,
        met: largest < MAX_BYTES,
      },
      { work: "SDK clients loaded but not used", ours: unused.join(", ") || "none", target: "none", met: !unused[0] },
    ],
    tables: [
      all.map(({ name, bytes, initMs, clients }) => ({
        Function: name,
        Size: kilobytes(bytes),
        Init: spread(initMs, duration),
        "SDK clients": clients.join(", "),
      })),
    ],
    notes: [
      "Init is the time to load the bundle in a new Node process. Node's own start is left out, as is making the clients, which the first invocation does.",
      "A client counts as unused if the function's role allows no action of its service.",
    ],
    data: all,
  };
}
