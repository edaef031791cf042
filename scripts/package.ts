// Builds the deployable stack into .serverless/, offline. Arguments are the ARNs of the roles that fleets may use.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { DeployError, deploy } from "../src/deploy/index.ts";
import { packageRoot } from "../src/lib/package-root.ts";

const outDir = join(packageRoot(), ".serverless");
await rm(outDir, { recursive: true, force: true });
try {
  const { resources, zips } = await deploy({ dryRun: true, outDir, passRoles: process.argv.slice(2) });
  console.log(`Packaged ${resources} resources and ${zips.length} functions in ${outDir}`);
} catch (error) {
  if (!(error instanceof DeployError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
