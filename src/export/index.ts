// From what the API says is running to a Terraform configuration. Pure.
import type { Export } from "../api/model.ts";
import { distinct, groupBy } from "../lib/collections.ts";
import { isFleetSpec, TABLES } from "../spec/index.ts";
import { lossesIn, TO_GROUP, TO_TERRAFORM, UNKNOWN_FATE } from "./fates.ts";
import { groupOf } from "./group.ts";
import { comment, declare, labeller } from "./hcl.ts";
import { requestOf } from "./request.ts";
import { requestScaling } from "./request-scaling.ts";
import type { Loss, Rendered, Source } from "./source.ts";

export type Format = "terraform" | "terraform-asg";

export interface Configuration {
  /** It starts with the notes and the losses, as comments. */
  hcl: string;
  notes: string[];
  losses: Loss[];
}

export function toHcl(exported: Export, format: Format): Configuration {
  const source = exported as unknown as Source;
  const { kind, name, id, spec } = source;
  const label = labeller()(name);
  const isImport = format === "terraform";
  const parts = isImport ? importOf(source, label) : [groupOf(source, label)];
  const notes = [...source.notes, ...parts.flatMap((part) => part.notes)];
  // A newer stack may know fields that this release does not.
  const unknown = Object.keys(spec).filter((field) => !Object.hasOwn(TABLES[kind].attributes, field));
  const all = [
    ...lossesIn(source, isImport ? TO_TERRAFORM : TO_GROUP),
    ...parts.flatMap((part) => part.losses),
    ...unknown.map((path) => ({ path, reason: `${UNKNOWN_FATE} Upgrade the CLI.` })),
  ];
  const losses = [...new Map(all.map((loss) => [JSON.stringify(loss), loss])).values()];
  const title = isImport
    ? `${kind}/${name}, as it runs. Run \`spotkeeper release ${kind}/${name}\` before you apply this, which imports ${id}.`
    : `An Auto Scaling group like ${kind}/${name}. It launches instances of its own, beside those of ${id}.`;
  const header = [
    ...comment(title),
    ...section("Notes:", notes),
    ...section("What does not carry over:", lossLines(losses)),
  ];
  const declarations = parts.flatMap((part) => part.declarations).map(declare);
  return { hcl: `${[header.join("\n"), ...declarations].join("\n\n")}\n`, notes, losses };
}

/** One line for each reason. */
export function lossLines(losses: readonly Loss[]): string[] {
  return [...groupBy(losses, ({ reason }) => reason)].map(
    ([reason, all]) => `${distinct(all.map(({ path }) => path)).join(", ")}: ${reason}`,
  );
}

function importOf(source: Source, label: string): Rendered[] {
  const rendered = requestOf(source, label);
  return isFleetSpec(source.spec) ? [rendered, requestScaling(source, source.spec, rendered.request)] : [rendered];
}

function section(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : ["#", `# ${heading}`, ...items.flatMap((item) => comment(`- ${item}`, "  "))];
}
