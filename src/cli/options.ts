import { InvalidArgumentError, Option } from "commander";
import { MAX_MESSAGE_LENGTH } from "../api/routes.ts";
import { REGION_FORMAT } from "../spec/envelope.ts";
import { CliError } from "./errors.ts";

export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

export const port: (text: string) => number = wholeNumber(0, 65_535);

export function seconds(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) <= 604_800) return Number(text);
  throw new InvalidArgumentError("It must be a number of seconds, at most a week.");
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function regionName(text: string): string {
  if (new RegExp(`^${REGION_FORMAT}$`).test(text)) return text;
  throw new InvalidArgumentError("It must be a region, such as eu-west-1.");
}

/** An unset shell variable must not select the default account. */
export function profileName(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("It must name an AWS profile.");
}

export interface VariableOptions {
  var?: string[];
  varFile?: string[];
}

export function variableOptions(): Option[] {
  return [
    new Option("--var <name=value>", "a variable's value, which wins over any file; repeatable").argParser(repeated),
    new Option("--var-file <file>", "YAML, JSON or `terraform output -json`; repeatable").argParser(repeated),
  ];
}

function assignment(text: string): [name: string, value: string] {
  const at = text.indexOf("=");
  if (at < 1) throw new CliError("--var takes NAME=VALUE, such as --var ami=ami-0abcdef1234567890.");
  return [text.slice(0, at), text.slice(at + 1)];
}

export function variableSources(options: VariableOptions): { vars: Record<string, string>; varFiles: string[] } {
  return { vars: Object.fromEntries((options.var ?? []).map(assignment)), varFiles: options.varFile ?? [] };
}

export function setOptions(): Option[] {
  return [
    new Option("--set <set>", "these files are the whole of this set; report its members that have none"),
    new Option("--prune", "with --set: delete those members, once everything else is ready"),
    new Option("--from-set <set>", "take resources out of this other set"),
  ];
}

export function revisionMessage(text: string): string {
  if (text.trim().length <= MAX_MESSAGE_LENGTH) return text.trim();
  throw new InvalidArgumentError(`It must be at most ${MAX_MESSAGE_LENGTH} characters.`);
}

export function kindOption(): Option {
  return new Option("--kind <kind>", "fleet or instance; instance/NAME says the same").choices(["fleet", "instance"]);
}

export function yesOption(): Option {
  return new Option("-y, --yes", "do not ask; without a terminal it never does");
}

export function waitOptions(): Option[] {
  return [
    new Option("--no-wait", "return once the change is accepted"),
    new Option("--timeout <seconds>", "stop waiting after this long and exit 1; the work goes on").argParser(seconds),
  ];
}
