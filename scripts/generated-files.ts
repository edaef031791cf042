import { stringify } from "yaml";
import { allRoutes } from "../src/api/routes.ts";
import { buildOpenApi } from "../src/client/openapi.ts";
import { groupBy } from "../src/lib/collections.ts";
import { generatedFiles as specFiles } from "../src/spec/docs/index.ts";
import { stateMachine, workflowPage } from "./state-machine.ts";

/** The content of each generated file, by its path in the project. */
export function generatedFiles(): Record<string, string> {
  return {
    ...specFiles(),
    "docs/openapi.json": `${JSON.stringify(buildOpenApi(), null, 2)}\n`,
    "docs/workflow.md": workflowPage(),
    "statemachines/reconcile.asl.json": `${JSON.stringify(stateMachine(), null, 2)}\n`,
    "serverless.routes.yml": routeEvents(),
  };
}

/** The `events` of each API function in `serverless.yml`. */
function routeEvents(): string {
  const events = [...groupBy(allRoutes(), (route) => route.served_by)].map(([name, routes]) => [
    name,
    routes.map(({ method, path }) => ({ httpApi: { method, path, authorizer: { type: "aws_iam" } } })),
  ]);
  return `# Generated from src/api/routes.ts by \`npm run generate\`. Do not edit.\n${stringify(Object.fromEntries(events))}`;
}
