import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DescribeSpotFleetRequestsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { Spotkeeper } from "../../src/client/index.ts";
import { startProxy } from "./proxy.ts";

const CLI = existsSync("dist/cli.js") ? ["dist/cli.js"] : ["--import", "tsx", "src/cli/main.ts"];

function addressesOf(child: ChildProcess) {
  return new Promise<{ api: string; ec2: string }>((resolve, reject) => {
    let output = "";
    const read = (chunk: Buffer) => {
      output += chunk;
      const api = /^ready (\S+)\n/m.exec(output)?.[1];
      const ec2 = /simulator is at (\S+)\.\n/.exec(output)?.[1];
      if (api && ec2) resolve({ api, ec2 });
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
    const ports = ["--port", "0", "--ec2-port", "0", "--ec2-endpoint", proxy.url];
    const child = spawn(process.execPath, [...CLI, "local", "--data", data, ...ports]);
    const exited = once(child, "exit");
    const addresses = addressesOf(child);
    proxy.forwardTo(addresses.then(({ ec2 }) => ec2));
    const { api, ec2 } = await addresses;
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
