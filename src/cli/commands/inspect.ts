import { collect } from "../../client/requests.ts";
import type { Kind } from "../../spec/index.ts";
import type { Context, Target } from "../context.ts";
import { listLines, resourceLines } from "../format/resource.ts";
import { omittedLines } from "../format/stack.ts";

export async function get(context: Context, target: Target, options: { spec?: boolean }): Promise<number> {
  const { client, terminal } = context;
  const { resource } = await client.of(target.kind).get(target.name);
  if (options.spec) {
    const { printSpecFiles, toSpecFile } = await import("../spec-output.ts");
    printSpecFiles(terminal, await toSpecFile(context, resource));
    terminal.tell(omittedLines(resource.omitted?.filter(({ path }) => path === "spec")));
  } else {
    terminal.result(resource, resourceLines(resource));
  }
  return 0;
}

export async function list({ client, terminal }: Context, options: { kind?: Kind }): Promise<number> {
  const kinds: Kind[] = options.kind ? [options.kind] : ["fleet", "instance"];
  const [{ orphans, omitted }, ...lists] = await Promise.all([
    client.status(),
    ...kinds.map((kind) => collect(client.of(kind).list())),
  ]);
  const resources = lists.flat();
  if (resources.length === 0)
    terminal.tell(["Nothing is managed yet. Try `spotkeeper apply` or `spotkeeper import --all`."]);
  terminal.result(resources, resources.length === 0 ? [] : listLines(resources));
  for (const { id, name, state } of orphans) {
    terminal.warn(
      `${id} (${state}) is an orphan: it is tagged as "${name}" but is in no record. Adopt it with \`spotkeeper import NAME ${id}\`, or cancel it.`,
    );
  }
  terminal.tell(omittedLines(omitted));
  return 0;
}
