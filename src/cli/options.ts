import { InvalidArgumentError, Option } from "commander";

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
