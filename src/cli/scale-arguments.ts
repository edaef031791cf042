import { scaleRequestOf } from "../api/scale-request.ts";
import { Refusal } from "../commands/refusal.ts";
import { MAX_CAPACITY } from "../spec/index.ts";
import { parseTarget, type Target } from "./context.ts";
import { CliError } from "./errors.ts";

export interface ScaleFlags {
  all?: boolean;
  clear?: boolean;
  for?: string;
}

export interface ScaleArguments {
  /** Absent for every fleet. */
  name?: string;
  /** Absent to clear the override. */
  units?: number;
  duration?: string;
}

const USAGE = "Write `scale NAME N [--for 2h]` or `scale NAME --clear`, with --all in place of NAME for every fleet.";

export function readScaleArguments(words: readonly string[], flags: ScaleFlags): ScaleArguments {
  const [written, amount, ...more] = flags.all ? [undefined, ...words] : words;
  const misuse = (what: string): CliError => new CliError(`${what} ${USAGE}`);
  if (flags.all && (more.length > 0 || /^[a-z]/i.test(amount ?? ""))) throw misuse("--all takes no name.");
  if (more.length > 0) throw misuse("It takes one fleet and one capacity.");
  if (!flags.all && written === undefined) throw misuse("Name a fleet.");
  if (flags.clear && amount !== undefined) throw misuse("--clear takes no capacity.");
  if (flags.clear && flags.for !== undefined) throw misuse("--for does not go with --clear.");
  if (!flags.clear && amount === undefined)
    throw misuse(`Give ${flags.all ? "a capacity" : "a fleet and a capacity"}.`);

  const name = written === undefined ? undefined : fleetName(parseTarget(written, undefined));
  if (amount === undefined) return { name };
  if (!/^\d+$/.test(amount) || Number(amount) > MAX_CAPACITY)
    throw misuse(`"${amount}" is not a capacity: that is a whole number from 0 to ${MAX_CAPACITY}.`);
  checkDuration(flags.for);
  return { name, units: Number(amount), duration: flags.for };
}

export function fleetName({ kind, name }: Target): string {
  if (kind === "fleet") return name;
  throw new CliError(`A single instance cannot be scaled. To stop it, run \`spotkeeper delete instance/${name}\`.`);
}

/** By the API's own rule, and before any request, so that a slip is one error and not one for each fleet. */
function checkDuration(duration: string | undefined): void {
  try {
    scaleRequestOf({ target_capacity: 0, duration });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new CliError(`--for "${duration}" is not a duration. ${error.faults[0]?.message}`);
  }
}
