// Says what the SDK's generated code says, in fewer bytes. Code of a shape that is not recognised is left as it is.
// test/deploy/compact-sdk.test.ts compares the result with the SDK as published.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Plugin, PluginBuild } from "esbuild";
import { packageRoot } from "../../src/lib/package-root.ts";
import { compactErrors } from "./compact-errors.ts";
import { compactSchemas } from "./compact-schemas.ts";
import type { MemberFilter } from "./unused-members.ts";

const ERRORS_BY_NAME =
  /client-(application-auto-scaling|ecs|eventbridge|service-quotas|sfn|ssm)[\\/].*[\\/]schemas_\d+\.js$/;

export const compactSdk = (keeps: MemberFilter): Plugin => ({
  name: "compact-sdk",
  setup(build: PluginBuild): void {
    const helpers = `import * as __expand from ${JSON.stringify(join(packageRoot(), "scripts/sdk/expand.ts"))};`;
    const rewrite = (filter: RegExp, compact: (source: string) => string): void =>
      build.onLoad({ filter }, async ({ path }) => ({ contents: helpers + compact(await readFile(path, "utf8")) }));

    // An error of these JSON services that is not registered is still thrown under its name, which is all we read.
    rewrite(ERRORS_BY_NAME, (source) =>
      compactSchemas(source.replace(/^n\d+_registry\.registerError\(.*$/gm, ""), keeps),
    );
    rewrite(/@aws-sdk[\\/].*[\\/]schemas_\d+\.js$/, (source) => compactSchemas(source, keeps));
    rewrite(/@aws-sdk[\\/].*[\\/]models[\\/]errors\.js$/, compactErrors);
    // No endpoint rule reads a region's description, and a partition's pattern matches the names of its regions.
    rewrite(/@aws-sdk[\\/].*[\\/]aws[\\/]partitions\.js$/, (source) =>
      source.replace(/^ *"[a-z-]+-\d+": \{\n *"description": ".*"\n *\},?$|^ *"description": ".*"$/gm, ""),
    );
    // A client imports its whole manifest, for the version in its user agent.
    build.onLoad({ filter: /@aws-sdk[\\/]client-[\w-]+[\\/]package\.json$/ }, async ({ path }) => {
      const { version }: { version: string } = JSON.parse(await readFile(path, "utf8"));
      return { contents: JSON.stringify({ version }), loader: "json" };
    });
  },
});
