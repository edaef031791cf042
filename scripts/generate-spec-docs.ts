// Writes the JSON Schema and the reference from the attribute tables. A test fails while either is stale.
import { writeFileSync } from "node:fs";
import { generatedFiles } from "../src/spec/docs/index.ts";

for (const [path, content] of Object.entries(generatedFiles())) {
  writeFileSync(new URL(`../${path}`, import.meta.url), content);
  console.log(`wrote ${path}`);
}
