import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The directory that holds `serverless.yml`, `statemachines/` and `dist/`, whether this runs from source or built. */
export function packageRoot(): string {
  const start = dirname(fileURLToPath(import.meta.url));
  for (let directory = start; directory !== dirname(directory); directory = dirname(directory)) {
    if (existsSync(join(directory, "serverless.yml"))) return directory;
  }
  throw new Error(`There is no serverless.yml above ${start}. Install spotkeeper again.`);
}
