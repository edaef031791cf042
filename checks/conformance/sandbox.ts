import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Handler } from "../../src/local/lambdas.ts";

interface Reply {
  id: string;
  version: string;
  result?: unknown;
  error?: { name: string; message: string };
}

export interface Sandbox {
  invoke: Handler;
  /** The Node version behind each invocation that returned. */
  answered: string[];
  close(): void;
}

/** Runs an unpacked zip's handler in a process of its own, away from this checkout's node_modules. */
export function startSandbox(node: string, directory: string, handler: string, env: NodeJS.ProcessEnv): Sandbox {
  const child = fork(fileURLToPath(new URL("sandbox-child.mjs", import.meta.url)), [handler], {
    execPath: node,
    execArgv: [],
    cwd: directory,
    env,
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const waiting = new Map<string, (reply: Reply) => void>();
  const answered: string[] = [];
  child.on("message", (reply: Reply) => waiting.get(reply.id)?.(reply));
  return {
    answered,
    close: () => child.kill(),
    invoke: (event, context) =>
      new Promise((resolve, reject) => {
        const id = context.awsRequestId;
        waiting.set(id, ({ error, result, version }) => {
          waiting.delete(id);
          if (error) return reject(Object.assign(new Error(), error));
          answered.push(version);
          resolve(result);
        });
        const deadline = Date.now() + context.getRemainingTimeInMillis();
        child.send({ id, event, context, deadline }, (error) => error && reject(error));
      }),
  };
}
