import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HttpResponse } from "@smithy/core/protocols";
import { NormalizedSchema } from "@smithy/core/schema";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { forLambda } from "../../scripts/bundling.ts";
import { membersInUse, withMembers } from "../../scripts/sdk/unused-members.ts";
import { packageRoot } from "../../src/lib/package-root.ts";

const require = createRequire(import.meta.url);

const CLIENTS = [
  "application-auto-scaling",
  "cloudwatch",
  "dynamodb",
  "ec2",
  "ecs",
  "elastic-load-balancing",
  "elastic-load-balancing-v2",
  "eventbridge",
  "pricing",
  "service-quotas",
  "sfn",
  "sqs",
];

/** All of a client, bundled as for a Lambda but with every member. */
async function compacted(name: string) {
  const directory = await mkdtemp(join(tmpdir(), "spotkeeper-sdk-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  const outfile = join(directory, "client.cjs");
  const stdin = { contents: `export * from "${name}"`, resolveDir: packageRoot() };
  await build({ ...forLambda(() => true), format: "cjs", banner: {}, stdin, outfile, bundle: true, minify: true });
  return require(outfile);
}

/** A value with every member set, down to a depth that ends recursive shapes. */
function sample(schema: NormalizedSchema, depth = 0): unknown {
  if (depth > 7) return undefined;
  if (schema.isListSchema()) return [sample(schema.getValueSchema(), depth + 1)].filter((one) => one !== undefined);
  if (schema.isMapSchema() || schema.isDocumentSchema()) return {};
  if (schema.isStructSchema())
    return Object.fromEntries([...schema.structIterator()].map(([name, member]) => [name, sample(member, depth + 1)]));
  if (schema.isTimestampSchema()) return new Date(0);
  if (schema.isBlobSchema()) return new Uint8Array([1]);
  return schema.isBooleanSchema() ? true : schema.isNumericSchema() ? 1 : "text";
}

/** All that a protocol reads from a schema, and from those that it leads to. */
function outline(root: unknown) {
  const seen: unknown[] = [];
  const shapes: unknown[] = [];
  const visit = (schema: NormalizedSchema): unknown => {
    const { ec2QueryName: _, ...traits } = schema.getMergedTraits();
    const shape = schema.getSchema();
    if (!Array.isArray(shape)) return [shape, traits];
    if (!seen.includes(shape)) {
      const at = seen.push(shape) - 1;
      const inner = schema.isStructSchema() ? [...schema.structIterator()] : [];
      if (schema.isListSchema() || schema.isMapSchema()) inner.push(["value", schema.getValueSchema()]);
      const name = shape[1] === "com.amazonaws.ec2" ? "" : schema.getName(true);
      shapes[at] = [shape[0], name, shape[6], inner.map(([key, member]) => [key, visit(member)])];
    }
    return [seen.indexOf(shape), traits];
  };
  return JSON.stringify([visit(NormalizedSchema.of(root)), shapes]);
}

const textOf = (body: string | Uint8Array) => (typeof body === "string" ? body : new TextDecoder().decode(body));

const REGIONS = ["us-east-1", "eu-central-2", "cn-north-1", "us-gov-west-1", "ap-future-9"];
const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy", accountId: "123456789012" };

/** The signed request in each region, and what each error's reply is thrown as. The handler sends nothing. */
async function exchangesOf(sdk: Record<string, never>) {
  const [Client] = Object.keys(sdk).filter((name) => /^[A-Z]\w+Client$/.test(name));
  const [Command] = Object.keys(sdk)
    .filter((name) => /^(Describe|List)\w+Command$/.test(name))
    .sort();
  const exchange = async (region: string, code: string) => {
    let sent: unknown;
    const handle = async ({ method, hostname, path, headers, body }) => {
      sent = [method, hostname, path, headers, textOf(body)];
      const error = `<Error><Code>${code}</Code><Message>said</Message></Error>`;
      const xml = Client === "EC2Client" ? `<Response><Errors>${error}</Errors></Response>` : `<R>${error}</R>`;
      const reply = headers["x-amz-target"] ? JSON.stringify({ __type: code, message: "said" }) : xml;
      return { response: new HttpResponse({ statusCode: 400, headers: {}, body: Buffer.from(reply) }) };
    };
    const client = Reflect.construct(sdk[Client], [
      { region, credentials, maxAttempts: 1, requestHandler: { handle } },
    ]);
    // These headers differ from call to call, and from build to build.
    const steady = (next) => (call) => {
      for (const name of ["amz-sdk-invocation-id", "user-agent", "x-amz-user-agent"]) delete call.request.headers[name];
      return next(call);
    };
    client.middlewareStack.addRelativeTo(steady, { relation: "before", toMiddleware: "httpSigningMiddleware" });
    const error = await client.send(Reflect.construct(sdk[Command], [{}])).catch((thrown) => thrown);
    expect(sent, error.stack).toBeDefined();
    const { name, message, $metadata, $retryable } = error;
    return { sent, error: { name, message, $metadata, $retryable } };
  };
  const schemas = Object.keys(sdk)
    .filter((name) => name.endsWith("$") && sdk[name][0] === -3)
    .sort();
  const codes = schemas.map((name) => sdk[name][3]?.awsQueryError?.[0] ?? sdk[name][2]);
  const seen = [];
  for (const region of REGIONS) seen.push(await exchange(region, "Unlisted"));
  for (const code of codes) seen.push((await exchange("us-east-1", code)).error);
  return seen;
}

/** The body of each operation's request, and each error as it would be thrown. Nothing is sent. */
async function behaviourOf(sdk: Record<string, never>) {
  const named = (pattern: RegExp) => Object.keys(sdk).filter((name) => pattern.test(name));
  const make = (name: string, options: object) => Reflect.construct(sdk[name], [options]) as Record<string, never>;
  const { config } = make(named(/^[A-Z]\w+Client$/)[0], { region: "us-east-1" });
  const protocol = config.protocol;
  protocol.setSerdeContext(config);
  const context = { ...config, endpoint: async () => ({ url: new URL("http://127.0.0.1:9") }) };

  const seen: Record<string, unknown> = {};
  for (const command of named(/^[A-Z]\w+Command$/)) {
    const [, namespace, name, traits, input, output] = make(command, {}).schema;
    const operation = { namespace, name, traits, input, output };
    const { body } = await protocol.serializeRequest(operation, sample(NormalizedSchema.of(input)), context);
    seen[command] = [textOf(body), outline(input), outline(output)];
  }
  for (const name of named(/\$$/).filter((one) => sdk[one][0] === -3)) seen[name] = outline(sdk[name]);
  const anyField = { Message: "said", ThrottlingReasons: [], resourceName: "web", reason: "why", Item: {} };
  for (const name of Object.keys(sdk).filter((one) => sdk[one]?.prototype instanceof Error)) {
    const error = make(name, { message: "failed", $metadata: { httpStatusCode: 400 }, ...anyField });
    seen[name] = { ...error, message: error.message, id: sdk[name].shapeId, isOwn: error instanceof sdk[name] };
  }
  return seen;
}

test.each(CLIENTS)("the bundled %s client has the requests, shapes and errors of the published one", async (client) => {
  const name = `@aws-sdk/client-${client}`;
  const published = await behaviourOf(require(name));
  expect(Object.keys(published).length).toBeGreaterThan(20);
  const bundled = await compacted(name);
  expect(await behaviourOf(bundled)).toEqual(published);

  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  expect(await exchangesOf(bundled)).toEqual(await exchangesOf(require(name)));
});

test("a structure keeps the members that our code names, and those that are required", () => {
  const names = ["Required", "InstanceId", "ElasticGpuAssociations"];
  const pruned = (name: string) => withMembers([3, "com.amazonaws.ec2", name, 0, names, [1, 2, 3], 1], membersInUse());
  expect(pruned("Instance").slice(4)).toEqual([["Required", "InstanceId"], [1, 2], 1]);
  expect(pruned("SpotFleetRequestConfigData")[4]).toEqual(names);
});
