// Declares the commands. Each one's code loads only when it runs, which keeps `plan` quick to start.
import { type Command, Option } from "commander";
import { type Context, mustAsk, type Target } from "./context.ts";
import { withTarget } from "./lookup.ts";
import {
  kindOption,
  port,
  repeated,
  revisionMessage,
  seconds,
  setOptions,
  variableOptions,
  waitOptions,
  wholeNumber,
  yesOption,
} from "./options.ts";
import { declareSimCommands } from "./sim-program.ts";
import { declareSmokeCommand } from "./smoke-program.ts";

/** Runs a command's work and takes its exit code. */
export type Perform = (work: (context: Context) => Promise<number>) => Promise<void>;

interface Declaration {
  summary: string;
  options?: Option[];
  /** What follows `spotkeeper`. */
  examples: string[];
}

const FILES = "spec files, directories of them, or - for stdin";
const IRREVERSIBLE: ReadonlySet<string> = new Set(["delete", "release", "rollback", "taint"]);

function declare(program: Command, name: string, { summary, options = [], examples }: Declaration): Command {
  const command = program.command(name).description(summary);
  for (const option of options) command.addOption(option);
  return command.addHelpText("after", `\nExamples:\n${examples.map((each) => `  spotkeeper ${each}`).join("\n")}`);
}

function declareFileCommands(program: Command, perform: Perform): void {
  program.commandsGroup("Spec files:");
  declare(program, "validate", {
    summary: "Check spec files, without a network",
    options: variableOptions(),
    examples: ["validate web.yaml", "validate fleets/ --json", "validate web.yaml --var-file prod.vars.yaml"],
  })
    .argument("<paths...>", FILES)
    .action((paths, options) =>
      perform(async (context) => (await import("./commands/validate.ts")).validate(context, paths, options)),
    );

  declare(program, "plan", {
    summary: "Show what apply would change",
    options: [
      ...variableOptions(),
      new Option("--detailed-exitcode", "exit 0 for no changes, 2 for changes, 1 for errors"),
      new Option("--format <format>", "markdown fits a pull request's comment").choices(["text", "markdown"]),
      ...setOptions(),
    ],
    examples: [
      "plan web.yaml",
      "plan fleets/ --detailed-exitcode",
      "plan fleets/ --set prod --prune --format markdown",
      "plan web.yaml --json | jq -r '.[0].action'",
    ],
  })
    .argument("<paths...>", FILES)
    .action((paths, options) =>
      perform(async (context) => (await import("./commands/plan.ts")).plan(context, paths, options)),
    );

  declare(program, "apply", {
    summary: "Show the plan, submit it and follow it until it settles",
    options: [
      ...variableOptions(),
      ...setOptions(),
      new Option("-m, --message <text>", "why; kept on each revision that this makes").argParser(revisionMessage),
      yesOption(),
      ...waitOptions(),
    ],
    examples: ["apply web.yaml", "apply fleets/ --yes --no-wait", 'apply fleets/ --set prod --prune -m "New image"'],
  })
    .argument("<paths...>", FILES)
    .action((paths, options) =>
      perform(async (context) => (await import("./commands/apply.ts")).apply(context, paths, options)),
    );

  declare(program, "convert", {
    summary: "Write spec files from Terraform, CloudFormation or AWS CLI files",
    options: [
      new Option("--var <name=value>", "a Terraform variable or CloudFormation parameter; repeatable").argParser(
        repeated,
      ),
      new Option(
        "--var-file <file>",
        "Terraform variables or outputs, or CloudFormation parameters; repeatable",
      ).argParser(repeated),
      new Option("--name <name>", "the resource's name, or a prefix when there are several"),
      new Option("--out <directory>", "write one file a resource, instead of to stdout"),
      new Option("--force", "let --out overwrite files"),
    ],
    examples: [
      "convert main.tf --var ami=ami-0abcdef1234567890 > web.yaml",
      "convert infra/ --var-file prod.tfvars --out fleets/",
      "convert - --name web < request.json",
    ],
  })
    .argument("<paths...>", "files, directories, or - for stdin")
    .action((paths, options) =>
      perform(async (context) => (await import("./commands/convert.ts")).convert(context, paths, options)),
    );
}

function declareResourceCommands(program: Command, perform: Perform): void {
  const inspect = (): Promise<typeof import("./commands/inspect.ts")> => import("./commands/inspect.ts");
  const lifecycle = (): Promise<typeof import("./commands/lifecycle.ts")> => import("./commands/lifecycle.ts");

  function named<Options>(
    name: string,
    declaration: Declaration,
    load: () => Promise<(context: Context, target: Target, options: Options) => Promise<number>>,
  ): void {
    declare(program, name, declaration)
      .addOption(kindOption())
      .argument("<name>", "NAME or instance/NAME")
      .action((written, options) =>
        perform(async (context) => {
          const work = await load();
          const mustBeExact = IRREVERSIBLE.has(name) && !options.dryRun && !mustAsk(context.terminal, options);
          const lookup = { kind: options.kind, mustBeExact };
          return withTarget(context, written, lookup, (target) => work(context, target, options));
        }),
      );
  }

  program.commandsGroup("Fleets and instances:");
  declare(program, "list", {
    summary: "List what is managed, and warn of orphans",
    options: [kindOption()],
    examples: ["list", "list --kind instance --json"],
  }).action((options) => perform(async (context) => (await inspect()).list(context, options)));

  named(
    "get",
    {
      summary: "Show a resource's status, instances and cost",
      options: [new Option("--spec", "print its spec file instead, user data included")],
      examples: ["get web", "get instance/builder --json", "get web --spec > web.yaml"],
    },
    async () => (await inspect()).get,
  );
  named(
    "explain",
    {
      summary: "Say why a resource is short or has failed, and what to do",
      examples: ["explain web", "explain web --json"],
    },
    async () => (await inspect()).explain,
  );
  declare(program, "history", {
    summary: "Show what has happened to one resource, or to all",
    options: [
      new Option("--limit <count>", "how many of the newest entries to show").argParser(wholeNumber(1)).default(100),
      new Option("--revisions", "only its revisions, each with every change"),
      kindOption(),
    ],
    examples: ["history --limit 20", "history web", "history web --revisions"],
  })
    .argument("[name]", "NAME or instance/NAME; without one, all resources, deleted ones included")
    .action((name, options) =>
      perform(async (context) => (await import("./commands/history.ts")).history(context, name, options)),
    );

  declare(program, "report", {
    summary: "Estimate instance-hours, spend, savings and interruptions",
    options: [
      new Option("--since <when>", "a duration, date or time, at most 90 days ago").default("7d"),
      new Option("--by <group>", "fleet, or tag:KEY").default("fleet"),
    ],
    examples: ["report", "report --since 30d --by tag:team", "report --since 36h --json"],
  }).action((options) => perform(async (context) => (await import("./commands/report.ts")).report(context, options)));

  declare(program, "import", {
    summary: "Adopt a running fleet or instance, and print its spec file",
    options: [
      new Option("--all", "adopt every unmanaged fleet in the region"),
      new Option(
        "--ignore-changes <fields>",
        "fields that someone else owns, such as target_capacity; comma-separated",
      ),
      new Option("--drift-policy <policy>", "what to do about drift").choices(["heal", "report"]),
      yesOption(),
      kindOption(),
    ],
    examples: ["import web sfr-12345678-1234-1234-1234-123456789012 > web.yaml", "import --all > fleets.yaml"],
  })
    .argument("[name]", "the name to manage it under")
    .argument("[id]", "its id in EC2")
    .action((name, id, options) =>
      perform(async (context) => (await import("./commands/import.ts")).importResources(context, [name, id], options)),
    );

  named(
    "delete",
    {
      summary: "Cancel a resource and forget it",
      options: [
        new Option("--dry-run", "only say which instances would end, and which would stay"),
        yesOption(),
        ...waitOptions(),
      ],
      examples: ["delete web --dry-run", "delete web"],
    },
    async () => (await lifecycle()).remove,
  );
  named(
    "export",
    {
      summary: "Print Terraform that imports a resource, or that makes an Auto Scaling group like it",
      options: [
        new Option("--to <format>", "what to print").choices(["terraform", "terraform-asg"]).makeOptionMandatory(),
      ],
      examples: ["export web --to terraform > web.tf", "export web --to terraform-asg > web.tf"],
    },
    async () => (await import("./commands/export.ts")).exportResource,
  );
  named(
    "release",
    {
      summary: "Stop managing a resource, and leave it running",
      options: [new Option("--dry-run", "only say whether it can be released, and what would stop"), yesOption()],
      examples: ["release web --dry-run", "release web"],
    },
    async () => (await import("./commands/release.ts")).release,
  );
  named(
    "rollback",
    {
      summary: "Show the plan for an earlier revision, and submit it again",
      options: [
        new Option("--to <generation>", "default: the last one with another spec").argParser(wholeNumber(1)),
        yesOption(),
        ...waitOptions(),
      ],
      examples: ["rollback web", "rollback web --to 3"],
    },
    async () => (await lifecycle()).rollback,
  );
  named(
    "taint",
    {
      summary: "Replace a resource now, with the same spec",
      options: [yesOption(), ...waitOptions()],
      examples: ["taint web"],
    },
    async () => (await lifecycle()).taint,
  );
  declare(program, "scale", {
    summary: "Override a fleet's capacity, whatever its spec, schedule or autoscaler says",
    options: [
      new Option("--for <duration>", "end the override after this long, such as 90m, 2h or 3d"),
      new Option("--clear", "end the override now"),
      new Option("--all", "every fleet, in place of a name; `--all 0` stops the spending, and does not ask"),
      yesOption(),
      ...waitOptions(),
    ],
    examples: ["scale web 20 --for 2h", "scale web --clear", "scale --all 0", "scale --all --clear"],
  })
    .argument("[name]", "the fleet")
    .argument("[capacity]", "in units")
    .allowExcessArguments()
    .action((_name, _capacity, options, { args }) =>
      perform(async (context) => (await import("./commands/scale.ts")).scale(context, args, options)),
    );
  declare(program, "pause", {
    summary: "Stop all writes to EC2, for some resources or the whole stack",
    options: [
      new Option("--all", "the whole stack"),
      new Option("--reason <text>", "why, for others to see"),
      kindOption(),
    ],
    examples: ['pause web jobs --reason "Debugging"', 'pause --all --reason "EC2 outage"'],
  })
    .argument("[names...]", "NAME or instance/NAME")
    .action((names, options) =>
      perform(async (context) => (await import("./commands/pause.ts")).pause(context, names, options)),
    );
  declare(program, "resume", {
    summary: "Allow writes again, and follow what was waiting",
    options: [
      new Option("--all", "end the whole stack's pause, after showing what that will do"),
      new Option("--dry-run", "with --all: only show it"),
      yesOption(),
      ...waitOptions(),
      kindOption(),
    ],
    examples: ["resume web jobs", "resume --all --dry-run", "resume --all"],
  })
    .argument("[names...]", "NAME or instance/NAME")
    .action((names, options) =>
      perform(async (context) => (await import("./commands/pause.ts")).resume(context, names, options)),
    );
  named(
    "reconcile",
    { summary: "Compare a resource with EC2 now, ahead of the next scan", examples: ["reconcile web"] },
    async () => (await lifecycle()).reconcile,
  );
}

function declareStackCommands(program: Command, perform: Perform): void {
  program.commandsGroup("The stack:");
  declare(program, "local", {
    summary: "Run the whole stack and an EC2 simulator on this machine",
    options: [
      new Option("--port <port>", "the API's port; 0 picks a free one").argParser(port).default(4590),
      new Option("--ec2-port <port>", "the simulator's port").argParser(port).default(4591),
      new Option("--data <directory>", "keep the table and the simulator here, across restarts"),
      new Option("--ec2-endpoint <url>", "send the handlers' EC2 calls there, and not to the simulator"),
      new Option("--scan-interval <seconds>", "time between drift scans; 0 turns them off").argParser(seconds),
      new Option("--aws", "manage real fleets with your AWS credentials; no simulator"),
      new Option("--hide-user-data", "answer as a stack that was deployed with this flag"),
      new Option("--verbose", "print every log line, not only warnings and errors"),
    ],
    examples: ["local", "local --data .spotkeeper --scan-interval 5"],
  }).action((options) => perform(async (context) => (await import("./commands/local.ts")).local(context, options)));

  const sim = declare(program, "sim", {
    summary: "Make trouble in the local stack's simulator, for a game day",
    examples: ["sim interrupt web --count 2", "sim spoil ami-0abcdef1234567890", "sim quota 64", "sim reset"],
  });
  declareSimCommands(sim, perform);

  declare(program, "ui", {
    summary: "Serve the dashboard on this machine",
    options: [new Option("--port <port>", "0 picks a free one").argParser(port).default(4592)],
    examples: ["ui", "ui --endpoint http://127.0.0.1:4590"],
  }).action((options) => perform(async (context) => (await import("./commands/ui.ts")).ui(context, options)));

  declare(program, "deploy", {
    summary: "Deploy the stack to AWS; a setting left out keeps its deployed value",
    options: [
      new Option("--dry-run", "build the stack and stop; needs no AWS account"),
      new Option("--pass-role <arn>", "a fleet or instance role that specs may use; repeatable").argParser(repeated),
      new Option("--alarm-email <address>", "send alarms there; `none` stops them"),
      new Option("--scan-minutes <minutes>", "time between drift scans").argParser(wholeNumber(1)),
      new Option("--scan-memory <mb>", "the scan function's memory").argParser(wholeNumber(1)),
      new Option("--existing-table <name>", "run on this table, such as one restored from a backup"),
      new Option("--hide-user-data", "keep launch scripts from those who may only read and plan"),
      new Option("--no-hide-user-data", "show them again"),
      new Option("--out <directory>", "keep the template and the zips here"),
    ],
    examples: ["deploy --dry-run", "deploy --pass-role arn:aws:iam::111122223333:role/spot-fleet"],
  }).action((options) =>
    perform(async (context) => (await import("./commands/deploy.ts")).deployStack(context, options)),
  );

  declare(program, "doctor", {
    summary: "Check credentials, the stack and the roles, and say what to fix",
    options: variableOptions(),
    examples: ["doctor", "doctor fleets/"],
  })
    .argument("[paths...]", "spec files whose roles to check too")
    .action((paths, options) =>
      perform(async (context) => (await import("./commands/doctor.ts")).doctor(context, paths, options)),
    );
}

export function declareCommands(program: Command, perform: Perform): void {
  declareFileCommands(program, perform);
  declareResourceCommands(program, perform);
  declareStackCommands(program, perform);
  declareSmokeCommand(program, perform);
}
