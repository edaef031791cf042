import { z } from "zod";
import { version } from "../../package.json";
import * as model from "../api/model.ts";
import { allRoutes, MAX_BODY_BYTES, MAX_BODY_DEPTH, MAX_PLANS, MAX_SCRIPTS_ASKED, type Route } from "../api/routes.ts";
import { NAME_PATTERN } from "../spec/index.ts";

type Json = Record<string, unknown>;

const reference = (name: string): Json => ({ $ref: `#/components/schemas/${name}` });
const capitalise = (word: string): string => `${word.charAt(0).toUpperCase()}${word.slice(1)}`;

const BODIES = {
  spec: z
    .record(z.string(), z.unknown())
    .describe("The `spec` of a spec file, without `user_data_file`. The JSON Schema in `schema/` lists its fields."),
  specs: z.object({
    items: z
      .array(
        z.object({
          kind: z.enum(["fleet", "instance"]).optional(),
          name: z.string(),
          spec: z.record(z.string(), z.unknown()),
          images: z.string().optional().describe("As in the query of a single plan."),
        }),
      )
      .max(MAX_PLANS),
  }),
  import: z.object({
    id: z.string().describe("The Spot Fleet's or Spot Instance request's id."),
    ignore_changes: z.array(z.string()).optional().describe("As in a spec. It holds from the moment of the import."),
    drift_policy: z.enum(["heal", "report"]).optional(),
  }),
  pause: z.object({ reason: z.string().max(500).optional().describe("Shown by every command, and on the dashboard.") }),
  scale: z.object({
    target_capacity: z.int().min(0).max(10_000).optional(),
    duration: z.string().optional().describe("Such as `2h`. Without it, the override lasts until it is cleared."),
    clear: z.literal(true).optional().describe("In place of the others."),
  }),
  userData: z.object({ sha256: z.array(z.string()).max(MAX_SCRIPTS_ASKED).optional() }),
  rollback: z.object({ generation: z.int().min(1).optional() }),
};

const QUERY_SCHEMAS: Readonly<Record<string, Json>> = {
  limit: { type: "integer", minimum: 1, maximum: 1000 },
  after: { type: "integer", minimum: 0 },
};

function schemas(): Json {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(model).sort(([a], [b]) => a.localeCompare(b, "en"))) {
    registry.add(schema, { id });
  }
  for (const [name, schema] of Object.entries(BODIES)) registry.add(schema, { id: `${capitalise(name)}Body` });
  // The input form leaves objects open, so a generated client survives a new field.
  const generated = z.toJSONSchema(registry, { io: "input", uri: (id) => `#/components/schemas/${id}` });
  return Object.fromEntries(Object.entries(generated.schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema]));
}

function answerSchema({ answer }: Route): Json {
  if (!answer.endsWith("[]")) return reference(answer);
  return {
    type: "object",
    required: ["items", "next"],
    properties: { items: { type: "array", items: reference(answer.slice(0, -2)) }, next: { type: ["string", "null"] } },
  };
}

function parameters(route: Route): Json[] {
  const optional = (place: string, described: Readonly<Record<string, string>> = {}): Json[] =>
    Object.entries(described).map(([name, description]) => ({
      name,
      in: place,
      description,
      schema: QUERY_SCHEMAS[name] ?? { type: "string" },
    }));
  const name = { name: "name", in: "path", required: true, schema: { type: "string", pattern: NAME_PATTERN.source } };
  return [
    ...(route.path.includes("{name}") ? [name] : []),
    ...optional("query", route.query),
    ...optional("header", route.headers),
  ];
}

function responses(route: Route): Json {
  const problem = (description: string): Json => ({
    description,
    content: { "application/problem+json": { schema: reference("Problem") } },
  });
  const success = (status: number): Json => ({
    description: status === 202 ? "Accepted; the work goes on in the background." : "Done.",
    ...(route.answer === "Resource" && { headers: { ETag: { schema: { type: "string" } } } }),
    content: { "application/json": { schema: answerSchema(route) } },
  });
  return {
    ...Object.fromEntries(route.success.map((status) => [status, success(status)])),
    ...(route.body && {
      400: problem("The body is not JSON."),
      413: problem(`The body is over ${MAX_BODY_BYTES} bytes or ${MAX_BODY_DEPTH} levels.`),
      422: problem("The body is invalid; `errors` lists every fault."),
    }),
    ...(route.headers && { 412: problem("A precondition header did not hold.") }),
    default: problem("Any other error."),
  };
}

function operation(route: Route): Json {
  return {
    operationId: route.global ? route.operation : `${route.kind}${capitalise(route.operation)}`,
    summary: route.summary,
    tags: [route.global ? "stack" : route.kind],
    parameters: parameters(route),
    ...(route.body && {
      requestBody: {
        required: !["rollback", "pause", "userData"].includes(route.body),
        content: { "application/json": { schema: reference(`${capitalise(route.body)}Body`) } },
      },
    }),
    responses: responses(route),
  };
}

export function buildOpenApi(): Json {
  const paths: Record<string, Json> = {};
  for (const route of allRoutes()) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "spotkeeper", version, license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: "http://127.0.0.1:4590", description: "The local stack, which takes unsigned requests." }],
    security: [{ sigv4: [] }],
    paths,
    components: {
      schemas: schemas(),
      securitySchemes: {
        sigv4: {
          type: "apiKey",
          in: "header",
          name: "Authorization",
          description: "AWS Signature Version 4 for the service `execute-api`.",
          "x-amazon-apigateway-authtype": "awsSigv4",
        },
      },
    },
  };
}
