import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import type { StackPause } from "../api/model.ts";
import { Spotkeeper } from "../client/client.ts";
import { connectLazily } from "../client/connect.ts";
import type { Transport } from "../client/transport.ts";
import type { Context } from "./context.ts";
import { CliError, reportError } from "./errors.ts";
import { pauseText } from "./format/stack.ts";
import { mfaPrompt } from "./mfa.ts";
import { profileName, regionName } from "./options.ts";
import { declareCommands } from "./program.ts";
import { type Io, Terminal } from "./terminal.ts";

const EXAMPLES = `
Examples:
  spotkeeper local
  spotkeeper apply web.yaml --endpoint http://127.0.0.1:4590
  spotkeeper plan --help`;

/** What Terraform users type out of habit, and the word for it here. */
const TERRAFORM_WORDS = new Map([
  ["destroy", "delete"],
  ["show", "get"],
  ["output", "get"],
  ["state", "list"],
  ["refresh", "reconcile"],
  ["-auto-approve", "--yes"],
  ["--auto-approve", "--yes"],
  ["-detailed-exitcode", "--detailed-exitcode"],
  ["-json", "--json"],
  ["-var", "--var"],
  ["-var-file", "--var-file"],
]);

function createProgram(terminal: Terminal): Command {
  const { stdout, stderr } = terminal.io;
  return new Command("spotkeeper")
    .description("Keeps EC2 Spot Fleets as their spec files say.")
    .version(version)
    .option("--endpoint <url>", "the API (default: SPOTKEEPER_ENDPOINT, else the deployed stack)")
    .option("--region <region>", "where the stack is (default: AWS_REGION, else the profile's)", regionName)
    .option("--profile <name>", "the AWS profile (default: AWS_PROFILE)", profileName)
    .option("--json", "print one JSON value on stdout, also for errors")
    .addHelpText("after", EXAMPLES)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      // Reported below like any other error, as text or JSON.
      outputError: () => undefined,
    })
    .exitOverride();
}

function usageError({ code, message }: CommanderError, command: string | undefined): CliError {
  if (code === "commander.help") return new CliError("Name a command.");
  const [, unknown, word = ""] = /^error: (unknown (?:command|option)) '([^'=]+)/.exec(message) ?? [];
  const ours = TERRAFORM_WORDS.get(word);
  const shown = ours?.startsWith("--var") ? `${command} ${ours}` : ours;
  if (ours) return new CliError(`${unknown} '${word}'. Here it is \`${shown}\`. See --help.`);
  return new CliError(
    `${message
      .replace(/^error: /, "")
      .replace("\n(", " (")
      .replace(/\.$/, "")}. See --help.`,
  );
}

function warnOnce(terminal: Terminal): (pause: StackPause) => void {
  let warned: string | undefined;
  return (pause) => {
    if (pause.at !== warned) terminal.warn(pauseText(pause));
    warned = pause.at;
  };
}

/** An endpoint left in the environment must not take a command to another region than the one it names. */
function transportTo(endpoint: string | undefined, aws: Context["aws"]): Transport {
  const send = connectLazily({ endpoint, ...aws });
  if (aws.region === undefined || endpoint === undefined || !URL.canParse(endpoint)) return send;
  return async (request) => {
    const actual = (await import("../client/aws-account.ts")).regionIn(new URL(endpoint)) ?? aws.region;
    if (actual === aws.region) return send(request);
    throw new CliError(
      `--region is ${aws.region}, but the endpoint is in ${actual}. Drop --endpoint, or unset SPOTKEEPER_ENDPOINT.`,
    );
  };
}

/** Runs one command line and returns its exit code. */
export async function run(argv: readonly string[], io: Io): Promise<number> {
  // Read ahead of the parser, whose own errors must be JSON too.
  const terminal = new Terminal(io, argv.slice(0, [...argv, "--"].indexOf("--")).includes("--json"));
  const program = createProgram(terminal);
  let exitCode = 0;
  declareCommands(program, async (work) => {
    const endpoint: string | undefined = program.opts().endpoint ?? (io.env.SPOTKEEPER_ENDPOINT || undefined);
    const aws = { region: program.opts().region, profile: program.opts().profile, askMfaCode: mfaPrompt(terminal) };
    const transport = transportTo(endpoint, aws);
    const client = new Spotkeeper({ transport, onPaused: warnOnce(terminal) });
    exitCode = await work({ terminal, endpoint, aws, transport, client });
  });
  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    reportError(terminal, error instanceof CommanderError ? usageError(error, program.args[0]) : error);
    return 1;
  }
}
