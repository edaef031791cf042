import { afterAll, beforeAll, expect } from "vitest";
import { Problem } from "../../src/api/model.ts";
import { AMI, fleet } from "../support/fleets.ts";
import { startTestStack, type TestStack } from "../support/stack.ts";

type Answer = Awaited<ReturnType<TestStack["api"]>>;

/** One stack for all the tests of a file, which keep apart by their names. */
export function shareStack(receive: (stack: TestStack) => void) {
  let stack: TestStack;
  beforeAll(async () => {
    stack = await startTestStack();
    receive(stack);
  });
  afterAll(() => stack.close());
}

export const KINDS = [
  { kind: "fleet", base: "/fleets", spec: (fields: object = {}) => fleet(fields) },
  {
    kind: "instance",
    base: "/instances",
    spec: (fields: object = {}) => ({ ami: AMI, instance_type: "m5.large", ...fields }),
  },
] as const;

export function expectProblem(answer: Answer, status: number) {
  expect(answer.status, JSON.stringify(answer.body).slice(0, 500)).toBe(status);
  expect(answer.headers["content-type"]).toBe("application/problem+json");
  const problem = Problem.strict().parse(answer.body);
  expect(problem.status).toBe(status);
  expect([problem.title, problem.detail, ...problem.errors.map((error) => error.message)]).not.toContain("");
  return problem;
}

/** Runs a request that must leave the table, the workflow and EC2 as they were. */
export async function withoutEffect<T>(stack: TestStack, request: () => Promise<T>) {
  await stack.idle();
  const writes: string[] = [];
  const undo = stack.aroundCall((call, run) => {
    if (!/^(get|query|batchget|describe)/i.test(call.action)) writes.push(`${call.service} ${call.action}`);
    return run();
  });
  const result = await request().finally(undo);
  expect(writes).toEqual([]);
  return result;
}
