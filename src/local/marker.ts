import { randomUUID } from "node:crypto";
import { z } from "zod";
import { FORMAT } from "../store/format.ts";
import { LocalStackError } from "./errors.ts";
import { STACK_NAME } from "./stack-name.ts";
import { cannotKeepData } from "./storage-error.ts";

const Marker = z.object({
  name: z.string().regex(STACK_NAME),
  tableId: z.uuid(),
  tableMadeAt: z.number().optional(),
  /** What the seal in `table/` may be, null for none. A table with any other was put back from a copy. */
  seals: z.array(z.string().nullable()),
});
export type Marker = z.infer<typeof Marker>;

/** As earlier releases wrote it. */
const FormatOnly = z.strictObject({ format: z.number() });

/** Answers undefined for the marker of an earlier release, which names neither the stack nor the table. */
export function parseMarker(path: string, text: string): Marker | undefined {
  // Whatever else a newer release changes, its format can be found this way.
  const format = Number(/"format"\s*:\s*(\d+)/.exec(text)?.[1]);
  if (format > FORMAT) {
    throw new LocalStackError(
      `${path} is in format ${format}, from a newer spotkeeper; this one reads format ${FORMAT}. ` +
        "Upgrade spotkeeper, or choose another --data directory.",
    );
  }
  try {
    const fields: unknown = JSON.parse(text);
    return FormatOnly.safeParse(fields).success ? undefined : Marker.parse(fields);
  } catch (error) {
    const fix = "Restore it from a copy, remove it to give the stack a new name and the table a new id";
    throw cannotKeepData(path, "it is damaged", fix, error);
  }
}

export function formatMarker(marker: Marker): string {
  return `${JSON.stringify({ format: FORMAT, ...marker })}\n`;
}

/** The marker for a table that was found with `seal`, taking from `fresh` what cannot be kept. */
export function markerAtOpening(stored: Marker | undefined, seal: string | null, fresh: Omit<Marker, "seals">): Marker {
  const { tableId, tableMadeAt } = stored?.seals.includes(seal) ? stored : fresh;
  return { name: stored?.name ?? fresh.name, tableId, tableMadeAt, seals: [seal] };
}

export function newTableIdentity(): Pick<Marker, "tableId" | "tableMadeAt"> {
  return { tableId: randomUUID(), tableMadeAt: Date.now() };
}
