// Built handlers, each in a process of its own, so that their CPU and memory are theirs alone.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { mustRun, offlineEnvironment } from "../../checks/tools/process.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import type { FunctionManifest } from "../../src/local/manifest.ts";
import { serveServices } from "../../src/local/service-server.ts";
import type { Hosted, Invoked } from "../lambda-host.ts";
import { ensure } from "../section.ts";
import { measure } from "./measure.ts";
import type { Stack } from "./stack.ts";

// Compiled beside the worker, which this file is bundled into.
const HOST = fileURLToPath(new URL("lambda-host.mjs", import.meta.url));
const MB_PER_VCPU = 1769;

export interface HostedScan {
  cold: Invoked;
  warm: Invoked[];
  peakBytes: number;
}

export function bundlePath(name: string): string {
  return join(packageRoot(), "dist", "functions", `${name}.mjs`);
}

export async function hostLambda(name: string, invocations: number, env: NodeJS.ProcessEnv): Promise<[Hosted, string]> {
  const printed = await mustRun(process.execPath, [HOST, bundlePath(name), String(invocations)], { env });
  const lines = printed.trim().split("\n");
  return [JSON.parse(lines.pop() ?? ""), lines.join("\n")];
}

export function declared({ cloud }: Stack, name: string): FunctionManifest {
  const found = cloud.manifest.functions.find((each) => each.name === name);
  ensure(found, `serverless.yml has no function ${name}.`);
  return found;
}

/** Lambda gives a function a share of a processor that follows its memory. */
export function cpuTimeOnLambda(cpuMs: number, { memoryMb }: FunctionManifest): number {
  return cpuMs / Math.min(1, memoryMb / MB_PER_VCPU);
}

/** One cold scan and then warm ones, all of which must be complete and find nothing to do. */
export async function hostQuietScans(stack: Stack, home: string, warmCount: number): Promise<HostedScan> {
  const services = await serveServices(stack.cloud.calls);
  const env = {
    ...offlineEnvironment(home, services.url),
    ...declared(stack, "scan").env,
    // The table's server counts units by this key.
    AWS_ACCESS_KEY_ID: "scan",
    AWS_ENDPOINT_URL_EC2: stack.ec2Url,
    AWS_ENDPOINT_URL_DYNAMODB: stack.table.url,
  };
  stack.resetCounts();
  const scans = warmCount + 1;
  const [{ peakBytes }, [hosted, log]] = await measure(() => hostLambda("scan", scans, env)).finally(services.close);
  const [cold, ...warm] = hosted.invocations;
  ensure(cold && log.match(/"ScanCompleted":1/g)?.length === scans, `A scan did not complete:\n${log.slice(-2000)}`);
  const { executions, functions } = stack.cloud.usage;
  const puts = functions.scan?.actions["dynamodb:PutItem"] ?? 0;
  ensure(executions === 0 && puts <= scans, `${scans} quiet scans made ${executions} executions and ${puts} writes.`);
  return { cold, warm, peakBytes };
}
