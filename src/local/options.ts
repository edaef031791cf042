import type { AwsChoice } from "../client/aws-account.ts";
import type { Simulator, SimulatorOptions } from "../simulator/index.ts";
import type { CloudOptions } from "./cloud.ts";
import { LocalStackError } from "./errors.ts";
import type { HandlerFactories } from "./lambdas.ts";
import type { CallHook } from "./runtime.ts";

export interface LocalStackOptions extends AwsChoice, Pick<CloudOptions, "aroundInvocation" | "keepExecutions"> {
  /** The API's port. Default 4590; 0 takes any. */
  port?: number;
  /** The simulator's port. Default 4591; 0 takes any. */
  ec2Port?: number;
  /** Keeps the table and the simulator's resources here, across crashes. Executions are not kept. */
  dataDir?: string;
  /** Sends the calls that the simulator would answer here instead. */
  ec2Endpoint?: string;
  /** Default: the schedule in `serverless.yml`. 0 turns it off. */
  scanIntervalSeconds?: number;
  /** Default true: it restarts the work that an earlier process left. */
  scanAtStart?: boolean;
  /** Manages real fleets: the calls that the simulator would answer use the usual AWS credentials and region. */
  aws?: boolean;
  /** As `deploy --hide-user-data`. */
  hideUserData?: boolean;
  /** Settings for the stack's own simulator, or one to use and leave open. */
  simulator?: SimulatorOptions | Simulator;
  /** Takes each JSON log line. */
  onLog?(line: string): void;
  /** Carries each event from the simulator or Step Functions to the bus. It may drop, delay or double it. */
  relayEvent?: CloudOptions["relayEvent"];
  aroundCall?: CallHook;
  /** Has the handlers reach the table, the workflow, the bus and the queue through the SDK, at twice the work. */
  overHttp?: boolean;
  /** Default: those in `functions/`. */
  handlers?: HandlerFactories;
}

/** Timers overflow a little above 24 days. */
const MAX_SCAN_INTERVAL_SECONDS = 86_400;

export function checkOptions({ scanIntervalSeconds: seconds, ec2Endpoint, dataDir }: LocalStackOptions): void {
  if (seconds !== undefined && !(seconds >= 0 && seconds <= MAX_SCAN_INTERVAL_SECONDS)) {
    throw new LocalStackError(
      `--scan-interval must be from 0 to ${MAX_SCAN_INTERVAL_SECONDS} seconds, not ${seconds}.`,
    );
  }
  if (ec2Endpoint !== undefined && !(/^https?:\/\//i.test(ec2Endpoint) && URL.canParse(ec2Endpoint))) {
    throw new LocalStackError("--ec2-endpoint must be a URL, such as http://127.0.0.1:5000.");
  }
  if (dataDir === "") throw new LocalStackError("--data needs a directory.");
}
