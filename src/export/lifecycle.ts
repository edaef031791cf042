import { distinct } from "../lib/collections.ts";
import { Block, type Body, Expression } from "./hcl.ts";

/** Arguments that Terraform is to leave alone, by the reason. */
export type Ignored = Readonly<Record<string, readonly (string | false | undefined)[]>>;

export function lifecycle(ignored: Ignored, settings: Body = {}): Block | undefined {
  const reasons = Object.entries(ignored)
    .map(([reason, names]) => ({ reason, names: distinct(names.filter((name) => typeof name === "string")) }))
    .filter(({ names }) => names.length > 0);
  const names = distinct(reasons.flatMap((one) => one.names));
  if (names.length === 0 && !Object.values(settings).some(Boolean)) return undefined;
  return new Block(
    { ...settings, ignore_changes: names.map((name) => new Expression(name)) },
    reasons.map((one) => `${one.names.join(", ")}: ${one.reason}`),
  );
}
