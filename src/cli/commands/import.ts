import pMap from "p-map";
import type { Resource, Unmanaged } from "../../api/model.ts";
import { messageOf } from "../../client/errors.ts";
import { collect } from "../../client/requests.ts";
import { keyOf } from "../../client/waiting.ts";
import { count } from "../../lib/words.ts";
import type { Kind } from "../../spec/index.ts";
import { type Context, PARALLELISM, parseTarget, requireConsent } from "../context.ts";
import { CliError } from "../errors.ts";
import { fateOfInstances } from "../format/resource.ts";
import { heading, pairs, table } from "../format/text.ts";
import { printSpecFiles, toSpecFile } from "../spec-output.ts";
import { type Line, styled } from "../terminal.ts";

/** Each import describes a fleet, and EC2 allows an account only a few such calls a second. */
const IMPORT_PARALLELISM = 3;

export interface ImportOptions {
  all?: boolean;
  kind?: Kind;
  yes?: boolean;
  ignoreChanges?: string;
  driftPolicy?: "heal" | "report";
}

function policyOf({ ignoreChanges, driftPolicy }: ImportOptions): {
  ignore_changes?: string[];
  drift_policy?: "heal" | "report";
} {
  return { ignore_changes: ignoreChanges?.split(","), drift_policy: driftPolicy };
}

function importedLines(resource: Resource, id: string): Line[] {
  return [
    `Imported ${id} as ${keyOf(resource)}. Deleting or replacing it ${fateOfInstances(resource)}; terminate_instances_on_delete decides that.`,
    ...(resource.notes ?? []).map((note) => `note: ${keyOf(resource)}: ${note}`),
  ];
}

function unmanagedLines(fleets: readonly Unmanaged[]): Line[] {
  return table([
    heading("ID", "NAME", "STATE", "CAPACITY", "TAGS"),
    ...fleets.map((each) => [
      each.id,
      each.suggested_name,
      each.state,
      `${each.fulfilled_capacity}/${each.target_capacity}`,
      pairs(each.tags),
    ]),
  ]);
}

async function importAll(context: Context, options: ImportOptions): Promise<number> {
  const { client, terminal } = context;
  const fleets = await collect(client.unmanaged());
  if (fleets.length === 0) {
    terminal.tell(["There is no unmanaged fleet in this region."]);
  } else {
    terminal.tell(unmanagedLines(fleets));
    await requireConsent(terminal, options, `Import ${count(fleets.length, "fleet")}? No instance is touched.`);
  }

  async function importOne({ id, suggested_name }: Unmanaged): Promise<Resource[]> {
    try {
      const { resource } = await client.fleets.import(suggested_name, id, policyOf(options));
      terminal.tell(importedLines(resource, id));
      return [resource];
    } catch (error) {
      terminal.tell([[styled("red", "error: "), `${id} was not imported: ${messageOf(error)}`]]);
      return [];
    }
  }

  const imported = (await pMap(fleets, importOne, { concurrency: IMPORT_PARALLELISM })).flat();
  printSpecFiles(terminal, await pMap(imported, (each) => toSpecFile(context, each), { concurrency: PARALLELISM }));
  return imported.length === fleets.length ? 0 : 1;
}

export async function importResources(
  context: Context,
  [name, id]: (string | undefined)[],
  options: ImportOptions,
): Promise<number> {
  if (options.all) {
    if (name === undefined && options.kind !== "instance") return importAll(context, options);
    throw new CliError("--all adopts every unmanaged fleet, so it takes no name, id or --kind instance.");
  }
  if (name === undefined || id === undefined)
    throw new CliError("Give a name and an id (import web sfr-...), or --all.");

  const target = parseTarget(name, options.kind ?? (/^(sir|i)-/.test(id) ? "instance" : undefined));
  const { resource } = await context.client.of(target.kind).import(target.name, id, policyOf(options));
  printSpecFiles(context.terminal, await toSpecFile(context, resource));
  context.terminal.tell(importedLines(resource, id));
  return 0;
}
