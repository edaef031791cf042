import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import type { StackPause } from "../api/model.ts";
import { Spotkeeper } from "../client/client.ts";
import { CliError, reportError } from "./errors.ts";
import { pauseText } from "./format/stack.ts";
import { mfaPrompt } from "./mfa.ts";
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
  ["-var", "convert --var"],
  ["-var-file", "convert --var-file"],
]);

function createProgram(terminal: Terminal): Command {
  const { stdout, stderr } = terminal.io;
  return new Command("spotkeeper")
    .description("Keeps EC2 Spot Fleets as their spec files say.")
    .version(version)
    .option("--endpoint <url>", "the API (default: SPOTKEEPER_ENDPOINT, else the deployed stack)")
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

function usageError({ code, message }: CommanderError): CliError {
  if (code === "commander.help") return new CliError("Name a command.");
  const [, unknown, word = ""] = /^error: (unknown (?:command|option)) '([^'=]+)/.exec(message) ?? [];
  const ours = TERRAFORM_WORDS.get(word);
  if (ours) return new CliError(`${unknown} '${word}'. Here it is \`${ours}\`. See --help.`);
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

/** Runs one command line and returns its exit code. */
export async function run(argv: readonly string[], io: Io): Promise<number> {
  // Read ahead of the parser, whose own errors must be JSON too.
  const terminal = new Terminal(io, argv.slice(0, [...argv, "--"].indexOf("--")).includes("--json"));
  const program = createProgram(terminal);
  let exitCode = 0;
  declareCommands(program, async (work) => {
    const endpoint: string | undefined = program.opts().endpoint ?? (io.env.SPOTKEEPER_ENDPOINT || undefined);
    const client = new Spotkeeper({ endpoint, askMfaCode: mfaPrompt(terminal), onPaused: warnOnce(terminal) });
    exitCode = await work({ terminal, endpoint, client });
  });
  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    reportError(terminal, error instanceof CommanderError ? usageError(error) : error);
    return 1;
  }
}
