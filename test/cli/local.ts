import { onTestFinished } from "vitest";
import { type LocalStackOptions, startLocalStack } from "../../src/local/index.ts";
import { type CliOptions, cli } from "./cli.ts";

/** A local stack on the real clock, whose EC2 does everything at once, and a CLI that talks to it. */
export async function localCli(options: Omit<LocalStackOptions, "aws"> = {}) {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0, pendingMs: 0, bootMs: 0 };
  const quiet = { port: 0, ec2Port: 0, scanIntervalSeconds: 0 };
  const stack = await startLocalStack({ ...quiet, simulator: { timings }, ...options });
  onTestFinished(stack.close);
  const spotkeeper = (line: string, given?: CliOptions) =>
    cli(line.split(" "), { env: { SPOTKEEPER_ENDPOINT: stack.url }, ...given });
  const apply = (name: string, spec: object, kind = "fleet") =>
    spotkeeper("apply -", { stdin: JSON.stringify({ kind, name, spec }) });
  return { stack, spotkeeper, apply };
}
