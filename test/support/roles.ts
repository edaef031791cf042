import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import type { Usage } from "../../src/local/usage.ts";

interface Statement {
  Action?: string | string[];
  "Fn::If"?: [string, Statement];
}
type Resources = Record<
  string,
  { Type: string; Properties: { Policies?: { PolicyName: string; PolicyDocument: { Statement: Statement[] } }[] } }
>;

/** The actions that each role allows, by its policy's name, which is its function's. */
export function grantsIn(resources: Resources) {
  const roles = Object.values(resources).filter(({ Type }) => Type === "AWS::IAM::Role");
  const actionsOf = (statements: Statement[]) =>
    statements.flatMap((statement) => (statement["Fn::If"]?.[1] ?? statement).Action ?? []);
  const policies = roles.flatMap(({ Properties }) => Properties.Policies ?? []);
  return Object.fromEntries(
    policies.map(({ PolicyName, PolicyDocument }) => [
      PolicyName,
      [...new Set(actionsOf(PolicyDocument.Statement))].sort(),
    ]),
  );
}

export const GRANTS = grantsIn(
  parse(readFileSync("serverless.yml", "utf8"), { merge: true, maxAliasCount: -1 }).resources.Resources,
);

export function expectCallsAllowed({ functions }: Usage) {
  const denied = Object.entries(functions).flatMap(([name, { actions }]) =>
    Object.keys(actions).flatMap((action) => (GRANTS[name]?.includes(action) ? [] : `${name} may not call ${action}`)),
  );
  expect(denied).toEqual([]);
}
