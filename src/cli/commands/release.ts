import { keyOf } from "../../client/waiting.ts";
import { type Context, requireConsent, type Target } from "../context.ts";

export async function release(
  { client, terminal }: Context,
  target: Target,
  options: { yes?: boolean; dryRun?: boolean },
): Promise<number> {
  const collection = client.of(target.kind);
  const { etag } = await collection.get(target.name);
  const preview = await collection.release(target.name, { ifMatch: etag, dryRun: true });
  terminal.print([
    `Releasing ${keyOf(target)} leaves ${preview.id} as it is, without its spotkeeper: tags. No instance is touched.`,
    "Its spec and history are forgotten, so export it first.",
    ...preview.notes.map((note) => `  note: ${note}`),
  ]);
  if (options.dryRun) {
    terminal.result(preview, []);
    return 0;
  }
  await requireConsent(terminal, options, `Release ${keyOf(target)}?`);
  const released = await collection.release(target.name, { ifMatch: etag });
  terminal.result(released, [
    ...released.notes.filter((note) => !preview.notes.includes(note)).map((note) => `  note: ${note}`),
    `Released ${released.id}. Stop applying the spec of ${keyOf(target)}: applying it again would launch a second one.`,
  ]);
  return 0;
}
