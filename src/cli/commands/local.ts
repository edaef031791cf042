import { startLocalStack } from "../../local/index.ts";
import type { Context } from "../context.ts";
import { untilInterrupted } from "../process.ts";

export interface LocalOptions {
  port: number;
  ec2Port: number;
  data?: string;
  ec2Endpoint?: string;
  scanInterval?: number;
  aws?: boolean;
  hideUserData?: boolean;
  verbose?: boolean;
}

export async function local({ terminal, aws: choice }: Context, options: LocalOptions): Promise<number> {
  const { port, ec2Port, ec2Endpoint, aws, hideUserData, verbose } = options;
  const stack = await startLocalStack({
    port,
    ec2Port,
    ec2Endpoint,
    aws,
    hideUserData,
    ...choice,
    dataDir: options.data,
    scanIntervalSeconds: options.scanInterval,
    onLog: (line) => {
      if (verbose || /"level":"(WARN|ERROR)"/.test(line)) terminal.tell([line.trimEnd()]);
    },
  });
  const interrupted = untilInterrupted();
  terminal.result({ url: stack.url, ec2_url: ec2Endpoint ?? stack.ec2Url ?? null }, [`ready ${stack.url}`]);
  if (aws) terminal.warn("--aws manages real fleets, which cost money, and only for as long as this runs.");
  if (aws && !options.data) terminal.warn("Without --data, their records are lost when this stops.");
  terminal.tell([
    ...(ec2Endpoint ? [`EC2 calls go to ${ec2Endpoint}. Its events do not arrive, so the scan finds all drift.`] : []),
    ...(stack.ec2Url && !ec2Endpoint ? [`The EC2 simulator is at ${stack.ec2Url}.`] : []),
    `In another terminal: export SPOTKEEPER_ENDPOINT=${stack.url}`,
  ]);
  await Promise.race([interrupted, stack.failed]);
  await stack.close();
  return 0;
}
