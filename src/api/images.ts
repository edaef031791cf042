// How a plan's images travel back with the submission of its spec.
import type { Plan } from "./model.ts";

/** The query parameter `images`. No SSM parameter's name holds `=` or `,`. */
export function imagesQuery(images: Plan["images"] = []): string | undefined {
  return images.map(({ parameter, ami }) => `${parameter}=${ami}`).join(",") || undefined;
}
