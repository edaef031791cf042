// Declares `smoke`.
import type { Command } from "commander";
import { MOST_INSTANCES, SMALL_TYPE } from "../smoke/cost.ts";
import type { Context } from "./context.ts";
import { wholeNumber, yesOption } from "./options.ts";

type Perform = (work: (context: Context) => Promise<number>) => Promise<void>;

const AFTER = `
Exit codes: 0 passed, 1 failed, 2 something is left behind (it says what), 130 interrupted.
docs/smoke.md lists the permissions that your credentials need.

Examples:
  spotkeeper smoke --role arn:aws:iam::111122223333:role/spot-fleet --ami ami-0a1b2c3d4e5f60718
  spotkeeper smoke --role arn:aws:iam::111122223333:role/spot-fleet --ami ami-0a1b2c3d4e5f60718 --launch`;

export function declareSmokeCommand(program: Command, perform: Perform): void {
  const seconds = wholeNumber(1, 14_400);
  program
    .command("smoke")
    .description("Try the stack against EC2, and check each step there; launches nothing without --launch")
    .requiredOption("--role <arn>", "a fleet role that the stack may pass")
    .requiredOption("--ami <id>", "any image in the region that suits the instance types")
    .option("--subnet <id>", "needed if the region has no default VPC")
    .option("--instance-type <type>", "never launched: one whose Spot price is well above the cap", "m5.large")
    .option("--launch", `also run up to ${MOST_INSTANCES} instances, which costs money, and report what EC2 does`)
    .option("--small-type <type>", "what --launch runs", SMALL_TYPE)
    .option("--target-group <arn>", "an empty one, to see whether a fleet registers a target again")
    .option("--patience <seconds>", "how long EC2 gets to do a thing, before the answer is no", seconds, 300)
    .addOption(yesOption())
    .option("--ec2-endpoint <url>", "the EC2 that the stack uses, if it is not AWS")
    .option("--timeout <seconds>", "for all the steps (default: 900, or 5400 with --launch)", seconds)
    .option("--clean-up-timeout <seconds>", "for the stack's delete, and again for each removal at EC2", seconds, 180)
    .addHelpText("after", AFTER)
    .action((options) =>
      perform(async (context) => (await import("./commands/smoke.ts")).smokeCheck(context, options)),
    );
}
