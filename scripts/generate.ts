// Writes every file that is generated and committed. A test fails while one is stale.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../src/lib/package-root.ts";
import { generatedFiles } from "./generated-files.ts";

for (const [path, content] of Object.entries(generatedFiles())) {
  writeFileSync(join(packageRoot(), path), content);
  console.log(`wrote ${path}`);
}
