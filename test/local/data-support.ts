import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DescribeTableCommand, PutItemCommand, ScanCommand } from "@aws-sdk/client-dynamodb";
import { onTestFinished, vi } from "vitest";
import { type LocalStack, type LocalStackOptions, startLocalStack } from "../../src/local/index.ts";

const TableName = "spotkeeper";

export function directory() {
  const path = mkdtempSync(join(tmpdir(), "spotkeeper-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** A stack with no handlers, which the test must close. */
export const open = (dataDir: string | undefined, options: LocalStackOptions = {}) =>
  startLocalStack({ port: 0, ec2Port: 0, handlers: {}, scanAtStart: false, dataDir, ...options, aws: false });

/** The same, with a schedule that ticks when told to. */
export async function openTicking(dataDir: string) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  return { ...(await open(dataDir, { scanIntervalSeconds: 60 })), tick: () => vi.advanceTimersByTime(60_000) };
}

/** Opens a stack, uses it and closes it. */
export async function during<T>(dataDir: string | undefined, use: (stack: LocalStack) => Promise<T>) {
  const stack = await open(dataDir);
  return use(stack).finally(stack.close);
}

export const identityOf = async ({ name, table }: LocalStack) => ({
  name,
  id: (await table.client.send(new DescribeTableCommand({ TableName }))).Table?.TableId,
});

export const put = ({ table }: LocalStack, sk: string) =>
  table.client.send(new PutItemCommand({ TableName, Item: { pk: { S: "a" }, sk: { S: sk } } }));

export const keysOf = async ({ table }: LocalStack) =>
  (await table.client.send(new ScanCommand({ TableName }))).Items?.map(({ sk }) => sk?.S);
