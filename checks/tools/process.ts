import { spawn } from "node:child_process";

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
}

export interface Finished {
  /** Null when a signal ended the program, as it does on a timeout. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end, without blocking the servers in this process that it may be calling. */
export function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<Finished> {
  const { timeoutMs = 10 * 60_000, ...rest } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { ...rest, stdio: ["ignore", "pipe", "pipe"] });
    // spawn's own `timeout` keeps this process alive until it fires, when the program is missing.
    const timer = setTimeout(() => child.kill(), timeoutMs).unref();
    child.on("exit", () => clearTimeout(timer));
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        output[stream] += text;
      });
    }
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
}

/** Returns what the program printed, or throws with the end of it. */
export async function mustRun(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code === 0) return stdout;
  const ending = code === null ? "was stopped" : `exited with ${code}`;
  throw new Error(`${[program, ...args].join(" ")} ${ending}:\n${stdout.slice(-3000)}${stderr.slice(-6000)}`);
}

/**
 * All that an outside tool inherits. It gets none of the user's AWS settings, proxies or home directory,
 * and any AWS service it calls is `endpoint`.
 */
export function offlineEnvironment(home: string, endpoint: string): NodeJS.ProcessEnv {
  if (new URL(endpoint).hostname !== "127.0.0.1") throw new Error(`${endpoint} is not on 127.0.0.1.`);
  return {
    PATH: process.env.PATH,
    HOME: home,
    AWS_ACCESS_KEY_ID: "local",
    AWS_SECRET_ACCESS_KEY: "local",
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: endpoint,
  };
}
