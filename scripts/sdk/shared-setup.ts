// Every client repeats the same defaults and middleware. This moves those lines, as the plainest client has them, into
// one module. A client that lacks one of them is left as it is.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Plugin, PluginBuild } from "esbuild";
import { packageRoot } from "../../src/lib/package-root.ts";

const PLAINEST = join(packageRoot(), "node_modules/@aws-sdk/client-sfn/dist-es");
const NAMESPACE = "shared-setup";
const PACKAGE_IMPORT = /^import .* from "@.*";$/gm;

interface Part {
  filter: RegExp;
  /** The plainest client's file. */
  model: string;
  lines: RegExp;
  shared(lines: string): string;
  call: string;
}

/** The entries of the object that a file returns, except those that are the client's own. */
function entriesBut(own: string): RegExp {
  return new RegExp(String.raw`^ {8}(?!${own})\w+: [^]*?,\n(?= {8}\w| {4}})`, "gm");
}

const PARTS: readonly Part[] = [
  {
    filter: /@aws-sdk[\\/]client-[\w-]+[\\/]dist-es[\\/]runtimeConfig\.js$/,
    model: "runtimeConfig.js",
    lines: entriesBut("profile|logger|defaultSocketTimeout|defaultUserAgentProvider|maxAttempts"),
    shared: (lines) => `(config, loaderConfig, defaultConfigProvider) => ({${lines}})`,
    call: "...__shared(config, loaderConfig, defaultConfigProvider),",
  },
  {
    filter: /@aws-sdk[\\/]client-[\w-]+[\\/]dist-es[\\/]runtimeConfig\.shared\.js$/,
    model: "runtimeConfig.shared.js",
    lines: entriesBut("apiVersion|endpointProvider|httpAuthScheme|protocol|serviceId"),
    shared: (lines) => `(config) => ({${lines}})`,
    call: "...__shared(config),",
  },
  {
    filter: /@aws-sdk[\\/]client-[\w-]+[\\/]dist-es[\\/]\w+Client\.js$/,
    model: "SFNClient.js",
    lines: /^ {8}this\.middlewareStack\.use\(get(?!Http)\w+\(this\.config\)\);\n/gm,
    shared: (lines) => `function () {${lines}}`,
    call: "__shared.call(this);",
  },
  {
    filter: /@aws-sdk[\\/]client-[\w-]+[\\/]dist-es[\\/]auth[\\/]httpAuthSchemeProvider\.js$/,
    model: "auth/httpAuthSchemeProvider.js",
    lines: /^ {8}operation: getSmithyContext.*?\}\)\(\),\n/gms,
    shared: (lines) => `async (config, context) => ({${lines}})`,
    call: "...(await __shared(config, context)),",
  },
];

async function modelOf({ model, lines }: Part): Promise<{ imports: string[]; lines: string[] }> {
  const source = await readFile(join(PLAINEST, model), "utf8");
  return { imports: source.match(PACKAGE_IMPORT) ?? [], lines: source.match(lines) ?? [] };
}

export const sharedSetup: Plugin = {
  name: NAMESPACE,
  async setup(build: PluginBuild): Promise<void> {
    for (const part of PARTS) {
      const { imports, lines } = await modelOf(part);
      const name = `@aws-sdk/${NAMESPACE}/${part.model}`;
      const only = new RegExp(`^${name}$`);
      build.onResolve({ filter: only }, () => ({ path: name, namespace: NAMESPACE }));
      build.onLoad({ filter: only, namespace: NAMESPACE }, () => ({
        contents: `${imports.join("\n")}\nexport default ${part.shared(lines.join(""))}`,
        resolveDir: PLAINEST,
      }));
      build.onLoad({ filter: part.filter, namespace: "file" }, async ({ path }) => {
        const source = await readFile(path, "utf8");
        if (lines.length === 0 || !lines.every((line) => source.includes(line))) return undefined;
        const rest = lines.reduce((text, line, index) => text.replace(line, index === 0 ? part.call : ""), source);
        return { contents: `import __shared from "${name}";\n${rest}` };
      });
    }
  },
};
