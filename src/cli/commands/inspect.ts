import { messageOf } from "../../client/errors.ts";
import { collect } from "../../client/requests.ts";
import type { Kind } from "../../spec/index.ts";
import type { Context, Target } from "../context.ts";
import { attentionLines, explanationLines } from "../format/causes.ts";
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
    // Health at rest is read only on request, so the fresh read can know of a cause that the status does not.
    const fresh = terminal.json ? undefined : await client.of(target.kind).explain(target.name).catch(notExplained);
    if (fresh?.verdict && fresh.verdict.label !== resource.status.verdict?.label)
      terminal.tell(["The first lines are from a look at EC2 just now. The rest is as last stored."]);
    terminal.result(
      resource,
      resourceLines({
        ...resource,
        status: { ...resource.status, verdict: fresh?.verdict ?? resource.status.verdict },
      }),
    );
  }
  return 0;

  function notExplained(error: unknown): undefined {
    terminal.warn(`Could not look at EC2 now, so this is as last stored. ${messageOf(error)}`);
  }
}

export async function explain({ client, terminal }: Context, target: Target): Promise<number> {
  const explanation = await client.of(target.kind).explain(target.name);
  terminal.result(explanation, explanationLines(explanation));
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
  if (!terminal.json) terminal.tell(attentionLines(resources));
  for (const { id, name, state } of orphans) {
    terminal.warn(
      `${id} (${state}) is an orphan: it is tagged as "${name}" but is in no record. Adopt it with \`spotkeeper import NAME ${id}\`, or cancel it.`,
    );
  }
  terminal.tell(omittedLines(omitted));
  return 0;
}
