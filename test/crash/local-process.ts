import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DescribeSpotFleetRequestsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { Spotkeeper } from "../../src/client/index.ts";
import { startProxy } from "./proxy.ts";

const CLI = existsSync("dist/cli.js") ? ["dist/cli.js"] : ["--import", "tsx", "src/cli/main.ts"];

/** Below the ports that the system hands out by itself, so that nobody is given it in the meantime. */
async function freePort(): Promise<number> {
  const port = randomInt(10_000, 30_000);
  const server = createServer().listen(port, "127.0.0.1");
  const isFree = await once(server, "listening").then(
    () => true,
    () => false,
  );
  if (!isFree) return freePort();
  await once(server.close(), "close");
  return port;
}

function addressOf(child: ChildProcess) {
  return new Promise<string>((resolve, reject) => {
    let output = "";
    const read = (chunk: Buffer) => {
      output += chunk;
      const api = /^ready (\S+)\n/m.exec(output)?.[1];
      if (api) resolve(api);
    };
    child.stdout?.on("data", read);
    child.stderr?.on("data", read);
    child.once("close", () => reject(new Error(`spotkeeper local did not start:\n${output}`)));
  });
}

/** A real `spotkeeper local --data` process, whose EC2 calls pass through a proxy. */
export async function startLocalProcess() {
  const data = mkdtempSync(join(tmpdir(), "spotkeeper-crash-"));
  const proxy = await startProxy();

  async function start() {
    const ec2Port = `${await freePort()}`;
    const ec2 = `http://127.0.0.1:${ec2Port}`;
    const ports = ["--port", "0", "--ec2-port", ec2Port, "--ec2-endpoint", proxy.url];
    const child = spawn(process.execPath, [...CLI, "local", "--data", data, ...ports]);
    const exited = once(child, "exit");
    const address = addressOf(child);
    proxy.forwardTo(address.then(() => ec2));
    const api = await address;
    const credentials = { accessKeyId: "test", secretAccessKey: "test" };
    return {
      client: new Spotkeeper({ endpoint: api }),
      ec2: new EC2Client({ endpoint: ec2, region: "us-east-1", credentials }),
      async kill() {
        child.kill("SIGKILL");
        await exited;
      },
    };
  }

  let current = await start();
  return {
    hold: proxy.hold,
    get client() {
      return current.client;
    },
    async killAndRestart() {
      await current.kill();
      current = await start();
    },
    /** What EC2 has under a name, cancelled fleets included. */
    async fleets(name: string) {
      const { SpotFleetRequestConfigs = [] } = await current.ec2.send(new DescribeSpotFleetRequestsCommand({}));
      return SpotFleetRequestConfigs.filter(({ Tags }) =>
        Tags?.some(({ Key, Value }) => Key === "spotkeeper:name" && Value === name),
      ).map(({ SpotFleetRequestId: id, SpotFleetRequestState: state, SpotFleetRequestConfig: config }) => ({
        id,
        state,
        type: config?.LaunchSpecifications?.[0]?.InstanceType,
        fulfilled: config?.FulfilledCapacity,
      }));
    },
    async close() {
      await current.kill();
      proxy.close();
      rmSync(data, { recursive: true });
    },
  };
}

export type LocalProcess = Awaited<ReturnType<typeof startLocalProcess>>;
