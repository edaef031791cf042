import { PassThrough, Readable } from "node:stream";
import { run } from "../../src/cli/run.ts";

export interface CliOptions {
  /** Pretends that all three streams are a terminal. */
  terminal?: boolean;
  stdin?: string;
  env?: Record<string, string>;
  /** Runs after a question is asked and before it is answered. */
  beforeAnswer?: () => Promise<unknown>;
}

/** Runs a command line in this process. */
export async function cli(argv: string[], { terminal = false, stdin = "", env = {}, beforeAnswer }: CliOptions = {}) {
  const written = { stdout: "", stderr: "" };
  const capture = (name: keyof typeof written) =>
    Object.assign(new PassThrough(), { isTTY: terminal }).on("data", (chunk) => {
      written[name] += chunk;
    });
  async function* input() {
    await beforeAnswer?.();
    yield stdin;
  }
  const code = await run(argv, {
    stdin: Object.assign(Readable.from(input()), { isTTY: terminal }),
    stdout: capture("stdout"),
    stderr: capture("stderr"),
    env,
  });
  await new Promise(setImmediate);
  return { code, ...written, json: () => JSON.parse(written.stdout) };
}
