import { specFileSchema } from "./json-schema.ts";
import { referenceMarkdown } from "./reference.ts";

/** The content of each generated file, by its path in the project. */
export function generatedFiles(): Record<string, string> {
  return {
    "schema/spotkeeper.schema.json": `${JSON.stringify(specFileSchema(), null, 2)}\n`,
    "docs/reference.md": referenceMarkdown(),
  };
}
