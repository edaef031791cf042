// Writes docs/openapi.json from the routes and models. A test fails when the file is stale.
import { writeFileSync } from "node:fs";
import { buildOpenApi } from "../src/client/openapi.ts";

writeFileSync(new URL("../docs/openapi.json", import.meta.url), `${JSON.stringify(buildOpenApi(), null, 2)}\n`);
