import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { initOpenTofu, type OpenTofu } from "../../checks/tools/opentofu.ts";
import { createSimulator, type Simulator, serveSimulator } from "../../src/simulator/index.ts";
import { SIMULATOR } from "./stack.ts";
import type { Fleet } from "./workload.ts";

export interface Peer {
  tofu: OpenTofu;
  /** Replaces the configuration. Fleet number `n` is on line `n + 2`, which is how an error is traced to it. */
  configure(fleets: readonly Fleet[]): Promise<void>;
  /** Forgets the state, and answers a new, empty EC2 at the same address. */
  startOver(): Promise<Simulator>;
}

export async function withPeer<T>(scratch: string, work: (peer: Peer) => Promise<T>): Promise<T> {
  const directory = await mkdtemp(join(scratch, "peer-"));
  let simulator = createSimulator(SIMULATOR);
  let server = await serveSimulator(simulator);

  async function stop(): Promise<void> {
    await server.close();
    simulator.close();
  }

  async function startOver(): Promise<Simulator> {
    await stop();
    await rm(join(directory, "terraform.tfstate"), { force: true });
    simulator = createSimulator(SIMULATOR);
    server = await serveSimulator(simulator, { port: Number(new URL(server.url).port) });
    return simulator;
  }

  function configure(fleets: readonly Fleet[]): Promise<void> {
    const lines = fleets.map(({ name, spec }) => `${JSON.stringify(name)}: ${JSON.stringify(spec)}`);
    const text = `{"resource": {"aws_spot_fleet_request": {\n${lines.join(",\n")}\n}}}\n`;
    return writeFile(join(directory, "fleets.tf.json"), text);
  }

  try {
    return await work({ tofu: await initOpenTofu(directory, server.url), configure, startOver });
  } finally {
    await stop();
  }
}
