import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NormalizedSchema } from "@smithy/core/schema";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { forLambda } from "../../scripts/bundling.ts";
import { packageRoot } from "../../src/lib/package-root.ts";

const require = createRequire(import.meta.url);

const CLIENTS = [
  "cloudwatch",
  "dynamodb",
  "ec2",
  "ecs",
  "elastic-load-balancing",
  "elastic-load-balancing-v2",
  "eventbridge",
  "service-quotas",
  "sfn",
];

/** All of a client, bundled as for a Lambda. */
async function compacted(name: string) {
  const directory = await mkdtemp(join(tmpdir(), "spotkeeper-sdk-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  const outfile = join(directory, "client.cjs");
  const stdin = { contents: `export * from "${name}"`, resolveDir: packageRoot() };
  await build({ ...forLambda(), format: "cjs", banner: {}, stdin, outfile, bundle: true, minify: true });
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
    seen[command] = Buffer.from(body).toString();
  }
  const anyField = { Message: "said", ThrottlingReasons: [], resourceName: "web", reason: "why", Item: {} };
  for (const name of Object.keys(sdk).filter((one) => sdk[one]?.prototype instanceof Error)) {
    const error = make(name, { message: "failed", $metadata: { httpStatusCode: 400 }, ...anyField });
    seen[name] = { ...error, message: error.message, id: sdk[name].shapeId, isOwn: error instanceof sdk[name] };
  }
  return seen;
}

test.each(CLIENTS)("the bundled %s client has the requests and errors of the published one", async (client) => {
  const name = `@aws-sdk/client-${client}`;
  const published = await behaviourOf(require(name));
  expect(Object.keys(published).length).toBeGreaterThan(20);
  expect(await behaviourOf(await compacted(name))).toEqual(published);
});
