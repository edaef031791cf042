import { readFile } from "node:fs/promises";
import type { BuildOptions, Plugin, PluginBuild } from "esbuild";
import { packageRoot } from "../src/lib/package-root.ts";

/**
 * The SDK's schemas use computed keys, as in `{[_xN]: _k}`. Those could have side effects, so esbuild would keep all
 * 700 of EC2's operations in every bundle. With the keys spelt out it keeps those that are used.
 */
const prunableSchemas: Plugin = {
  name: "prunable-schemas",
  setup(build: PluginBuild): void {
    build.onLoad({ filter: /@aws-sdk[\\/].*[\\/]schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      const names = new Map(
        [...source.matchAll(/^const (_\w+) = ("[^"]*");$/gm)].map(([, name, text]) => [name, text]),
      );
      return {
        contents: source.replace(/\[(_\w+)\]:/g, (key, name) => (names.has(name) ? `${names.get(name)}:` : key)),
      };
    });
  },
};

/** Replaces packages by the given source, for imports from files that match `importer`. */
export function substitute(importer: RegExp, sources: Record<string, string>): Plugin {
  return {
    name: "substitute",
    setup(build: PluginBuild): void {
      const filter = new RegExp(`^(${Object.keys(sources).join("|")})$`);
      build.onResolve({ filter }, (from) =>
        importer.test(from.importer) ? { path: from.path, namespace: "substitute" } : undefined,
      );
      build.onLoad({ filter, namespace: "substitute" }, ({ path }) => ({
        contents: sources[path],
        resolveDir: packageRoot(),
      }));
    },
  };
}

export function forNode(...plugins: Plugin[]): BuildOptions {
  return {
    platform: "node",
    format: "esm",
    // The SDK's CommonJS build cannot be pruned.
    mainFields: ["module", "main"],
    conditions: ["module"],
    // CommonJS dependencies call `require` for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    // The warning is about later releases of the SDK, and a bundle keeps this one.
    define: { "process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED": '"true"' },
    plugins: [prunableSchemas, ...plugins],
  };
}

/** For a bundle that holds the local stack and runs on the user's own Node. */
export function forLocalStack(): BuildOptions {
  // The workflow engine can validate definitions and call Lambdas on AWS. Local mode does neither.
  const localTasksOnly = substitute(/aws-local-stepfunctions/, {
    "@aws-sdk/client-lambda": "export let LambdaClient, InvokeCommand",
    "@aws-sdk/credential-providers": "export let fromCognitoIdentityPool",
    "asl-validator": "export default undefined",
  });
  return {
    ...forNode(localTasksOnly),
    target: "node20.19",
    // These load native code or files of their own, and are installed as dependencies.
    external: ["dynalite", "level"],
  };
}
