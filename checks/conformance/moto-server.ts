import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Connection } from "../../src/runtime/runtime.ts";
import { install } from "../tools/install.ts";
import { offlineEnvironment } from "../tools/process.ts";

/** Prints its port, and lives until its input closes, so it cannot outlast this process. */
const SERVER = `
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
`;

/** Runs `work` with the loopback endpoint of a moto of its own, and a way to read that one's log. */
export async function withMoto(
  scratch: string,
  work: (endpoint: string, log: () => string) => Promise<void>,
): Promise<void> {
  const python = join(await install("moto"), "bin", "python");
  const server = spawn(python, ["-c", SERVER], { env: offlineEnvironment(scratch, "http://127.0.0.1:9") });
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  try {
    const port = await new Promise((resolve, reject) => {
      createInterface(server.stdout).once("line", resolve);
      server.on("error", reject).on("close", () => reject(new Error(`moto did not start:\n${log}`)));
    });
    await work(`http://127.0.0.1:${port}`, () => log);
  } finally {
    server.kill();
  }
}

export function connectionTo(endpoint: string): Connection {
  return { endpoint, region: "us-east-1", credentials: { accessKeyId: "local", secretAccessKey: "local" } };
}
