import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type Outcome, type Resource, Spotkeeper } from "../../src/client/index.ts";
import { type LocalStackOptions, type SimulatedStack, startLocalStack } from "../../src/local/index.ts";

export const PATIENCE_MS = 120_000;
export const ROLE = "arn:aws:iam::111122223333:role/spot-fleet";

export interface Session {
  stack: SimulatedStack;
  client: Spotkeeper;
}

/** Runs `work` on a local stack that scans only when asked. */
export async function withStack(
  options: Omit<LocalStackOptions, "aws">,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const stack = await startLocalStack({
    port: 0,
    ec2Port: 0,
    scanIntervalSeconds: 0,
    scanAtStart: false,
    overHttp: true,
    ...options,
  });
  try {
    await work({ stack, client: new Spotkeeper({ endpoint: stack.url }) });
  } finally {
    await stack.close();
  }
}

/** Waits for a write to end as expected. Returns EC2's id for the resource, if it has one. */
export async function settle(
  client: Spotkeeper,
  write: Promise<{ resource: Resource }>,
  expected: Outcome = "active",
): Promise<string> {
  const { outcome, resource } = await client.waitUntilSettled((await write).resource, { timeoutMs: PATIENCE_MS });
  assert.equal(outcome, expected, `It ended as ${outcome}: ${JSON.stringify(resource?.status.conditions)}`);
  return resource?.status.id ?? "";
}

export async function eventually(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    assert(Date.now() < deadline, `Gave up waiting until ${what}.`);
    await sleep(250);
  }
}
