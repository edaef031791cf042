// `npm run smoke:aws`: tries a deployed stack against the real EC2, and launches nothing.
import { randomUUID } from "node:crypto";
import { EC2Client } from "@aws-sdk/client-ec2";
import { Command, InvalidArgumentError } from "commander";
import { clientSettings } from "../../src/aws/connection.ts";
import { processIo } from "../../src/cli/process.ts";
import { chainCredentials, regionIn, resolveRegion } from "../../src/client/aws-account.ts";
import { SetupError } from "../../src/client/errors.ts";
import { isLoopback, parseEndpoint } from "../../src/client/http.ts";
import { Spotkeeper } from "../../src/client/index.ts";
import { EXIT, smoke } from "./smoke.ts";
import type { Launch } from "./steps.ts";

interface Options extends Launch {
  endpoint?: string;
  ec2Endpoint?: string;
  region?: string;
  timeout: number;
  cleanUpTimeout: number;
}

const EXAMPLES = `
Exit codes: 0 passed, 1 failed, 2 something is left behind (it says what), 130 interrupted.
Your credentials need execute-api:Invoke, ec2:DescribeSpotFleetRequests, ec2:DescribeSpotFleetInstances and
ec2:CancelSpotFleetRequests, and cloudformation:DescribeStacks to find the stack.

Examples:
  npm run smoke:aws -- --role arn:aws:iam::111122223333:role/spot-fleet --ami ami-0a1b2c3d4e5f60718
  npm run smoke:aws -- --role arn:aws:iam::111122223333:role/spot-fleet --ami ami-0a1b2c3d4e5f60718 \\
    --endpoint http://127.0.0.1:4590 --ec2-endpoint http://127.0.0.1:4591`;

function seconds(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 3600) return Number(text);
  throw new InvalidArgumentError("Give whole seconds from 1 to 3600.");
}

function readOptions(): Options {
  return new Command("npm run smoke:aws --")
    .description("Creates, resizes, replaces and deletes a fleet that launches nothing, and checks each step at EC2.")
    .requiredOption("--role <arn>", "a fleet role that the stack may pass")
    .requiredOption("--ami <id>", "any image in the region that suits the instance type")
    .option("--subnet <id>", "needed if the region has no default VPC")
    .option("--instance-type <type>", "one whose Spot price is well above the cap", "m5.large")
    .option("--endpoint <url>", "the API (default: SPOTKEEPER_ENDPOINT, else the deployed stack's)")
    .option("--ec2-endpoint <url>", "the EC2 that the stack uses, if it is not AWS")
    .option("--region <name>", "default: AWS_REGION, else the profile's")
    .option("--timeout <seconds>", "for all the steps", seconds, 900)
    .option("--clean-up-timeout <seconds>", "for the stack's delete, and again for a cancel at EC2", seconds, 180)
    .addHelpText("after", EXAMPLES)
    .parse()
    .opts<Options>();
}

async function connectEc2({ endpoint, ec2Endpoint, region }: Options): Promise<EC2Client> {
  const given = endpoint ?? (process.env.SPOTKEEPER_ENDPOINT || undefined);
  const api = given === undefined ? undefined : parseEndpoint(given);
  const ec2 = ec2Endpoint === undefined ? undefined : parseEndpoint(ec2Endpoint);
  const apiIsLocal = api !== undefined && isLoopback(api);
  // Looking at another EC2 than the stack's would make the clean-up report success without cause.
  if (apiIsLocal && !ec2) {
    throw new SetupError("endpoint", "A local stack needs --ec2-endpoint too, such as http://127.0.0.1:4591.");
  }
  if (ec2 && isLoopback(ec2)) {
    if (!apiIsLocal) throw new SetupError("endpoint", "A local --ec2-endpoint needs a local --endpoint too.");
    const credentials = { accessKeyId: "local", secretAccessKey: "local" };
    return new EC2Client({ ...clientSettings({}, 3), endpoint: ec2Endpoint, region: "us-east-1", credentials });
  }
  return new EC2Client({
    ...clientSettings({}, 6),
    endpoint: ec2Endpoint,
    region: await resolveRegion((api && regionIn(api)) ?? region),
    credentials: chainCredentials(),
  });
}

/** Later signals do nothing: npm passes on a Ctrl-C that the terminal has already sent. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => controller.abort());
  return controller.signal;
}

async function main(): Promise<number> {
  const { stdout } = processIo();
  const say = (line: string): void => void stdout.write(`${line}\n`);
  const options = readOptions();
  try {
    const ec2 = await connectEc2(options);
    const client = new Spotkeeper({ endpoint: options.endpoint, region: options.region });
    const trial = { client, ec2, name: `smoke-${randomUUID().slice(0, 13)}`, say };
    return await smoke(trial, options, {
      deadline: AbortSignal.timeout(options.timeout * 1000),
      interrupted: interruption(),
      cleanUpTimeoutMs: options.cleanUpTimeout * 1000,
    });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(`Cannot start: ${error.message}`);
    return EXIT.failed;
  }
}

process.exitCode = await main();
