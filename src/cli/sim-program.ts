// Declares the subcommands of `sim`.
import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { QUOTA_FAMILIES } from "../simulator/settings.ts";
import type * as Commands from "./commands/sim.ts";
import type { Context } from "./context.ts";
import { seconds, wholeNumber } from "./options.ts";

type Perform = (work: (context: Context) => Promise<number>) => Promise<void>;

const TARGETS = "instance ids, or NAME or instance/NAME for a resource's instances";

function vcpus(text: string): number {
  if (text === "none") return Number.POSITIVE_INFINITY;
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, or `none`.");
}

function amount(text: string): number | null {
  if (text === "none") return null;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a number that is not negative, or `none`.");
}

export function declareSimCommands(parent: Command, perform: Perform): void {
  function run(work: (commands: typeof Commands, session: Commands.Session) => Promise<void>): Promise<void> {
    return perform(async (context) => {
      const commands = await import("./commands/sim.ts");
      await work(commands, await commands.open(context));
      return 0;
    });
  }

  parent
    .command("instances")
    .description("List the simulator's instances, and whether each is ready")
    .argument("[targets...]", TARGETS)
    .option("--all", "include those that are terminated")
    .action((targets, options) => run((sim, session) => sim.instances(session, targets, options)));

  parent
    .command("interrupt")
    .description("Send Spot instances their interruption notice")
    .argument("<targets...>", TARGETS)
    .option("--count <count>", "how many of each resource's instances", wholeNumber(1), 1)
    .addOption(new Option("--all", "all of each resource's instances").conflicts("count"))
    .action((targets, options) => run((sim, session) => sim.interrupt(session, targets, options)));

  parent
    .command("empty-pools")
    .description("Launch no more Spot instances, in every pool or in those that match")
    .option("--type <type>", "an instance type")
    .option("--zone <zone>", "an Availability Zone")
    .option("--image <id>", "an AMI")
    .action((options) => run((sim, session) => sim.emptyPools(session, options)));

  parent
    .command("refill-pools")
    .description("Give every pool its capacity back")
    .action(() => run((sim, session) => sim.refillPools(session)));

  parent
    .command("spoil")
    .description("Make an image bad for the instances launched from now on")
    .argument("<image>", "an AMI id")
    .addOption(
      new Option("--fails <stage>", "default: health-checks, unless --dies-after is given").choices([
        "launch",
        "status-checks",
        "health-checks",
      ]),
    )
    .option("--dies-after <seconds>", "its instances shut down after running for this long", seconds)
    .action((image, options) => run((sim, session) => sim.spoil(session, image, options)));

  parent
    .command("mend")
    .description("Make an image good for the instances launched from now on")
    .argument("<image>", "an AMI id")
    .action((image) => run((sim, session) => sim.mend(session, image)));

  parent
    .command("parameter")
    .description("Give an SSM parameter a new value, as an image pipeline does")
    .argument("<name>")
    .argument("<value>", "an AMI id, or `none` to delete the parameter")
    .action((name, value) => run((sim, session) => sim.parameter(session, name, value === "none" ? null : value)));

  parent
    .command("health")
    .description("Set what load balancers say of some instances, or of all; `auto` undoes it")
    .addArgument(new Argument("<state>").choices(["unhealthy", "healthy", "initial", "auto"]))
    .argument("[targets...]", TARGETS)
    .action((state, targets) => run((sim, session) => sim.health(session, state, targets)));

  parent
    .command("alarm")
    .description("Set a CloudWatch alarm's state")
    .argument("<name>")
    .addArgument(new Argument("<state>").choices(["ALARM", "OK", "INSUFFICIENT_DATA"]))
    .option("--composite", "make it a composite alarm")
    .action((name, state, options) => run((sim, session) => sim.alarm(session, name, state, options)));

  parent
    .command("load")
    .description("Set the demand on a fleet and on those that replace it, which its scaling policies follow")
    .argument("<fleet>", "a fleet's NAME, or a Spot Fleet request id")
    .argument("<units>", "how many capacity units it would keep fully busy, or `none` for no data", amount)
    .action((fleet, units) => run((sim, session) => sim.load(session, fleet, units)));

  parent
    .command("metric")
    .description("Set a CloudWatch metric, such as a queue's depth, for every dimension")
    .argument("<namespace>")
    .argument("<name>")
    .argument("<value>", "a number, or `none` for no data", amount)
    .action((namespace, name, value) => run((sim, session) => sim.metric(session, namespace, name, value)));

  parent
    .command("quota")
    .description("Set a Spot vCPU quota")
    .argument("<vcpus>", "a number, or `none`", vcpus)
    .addOption(new Option("--family <family>", "whose quota").choices(QUOTA_FAMILIES).default("standard"))
    .action((limit, options) => run((sim, session) => sim.quota(session, limit, options)));

  parent
    .command("timings")
    .description("Set how long things take")
    .argument("<name=milliseconds...>", "such as bootMs=30000")
    .action((settings) => run((sim, session) => sim.timings(session, settings)));

  parent
    .command("reset")
    .description("Put every dial back; fleets and instances stay")
    .action(() => run((sim, session) => sim.reset(session)));
}
