import type { Export } from "../api/model.ts";
import type { ScalingSetup, Spec } from "../spec/index.ts";
import type { Declaration } from "./hcl.ts";

/** What runs, as the API tells it. */
export interface Source extends Omit<Export, "spec" | "scaling"> {
  spec: Spec;
  scaling: (ScalingSetup & { tags?: Record<string, string> }) | null;
}

/** A setting that the HCL does not keep, or keeps only in part. */
export interface Loss {
  path: string;
  reason: string;
}

export interface Rendered {
  declarations: Declaration[];
  /** Those that depend on a value. The rest come from the attribute table. */
  losses: Loss[];
  notes: string[];
}

export function userDataOf({ user_data }: Source, hash: unknown): string | undefined {
  if (hash === undefined) return undefined;
  const found = user_data.find(({ sha256 }) => sha256 === hash);
  if (!found) throw new Error(`The API did not send the user data ${hash}.`);
  return found.user_data_base64;
}
