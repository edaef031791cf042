import { type Format, lossLines, toHcl } from "../../export/index.ts";
import type { Context, Target } from "../context.ts";
import { exportWithScripts } from "../scripts.ts";

export async function exportResource(context: Context, target: Target, { to }: { to: Format }): Promise<number> {
  const { client, terminal } = context;
  const exported = await exportWithScripts(context, await client.of(target.kind).export(target.name));
  const { hcl, notes, losses } = toHcl(exported, to);
  if (terminal.json) terminal.result({ ...target, id: exported.id, to, hcl, notes, losses }, []);
  else terminal.io.stdout.write(hcl);
  terminal.tell([
    ...notes.map((note) => `note: ${note}`),
    ...lossLines(losses).map((line) => `not carried over: ${line}`),
  ]);
  return 0;
}
