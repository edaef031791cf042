import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { BuildOptions, Plugin, PluginBuild } from "esbuild";
import { packageRoot } from "../src/lib/package-root.ts";
import { compactSdk } from "./sdk/compact.ts";
import { sharedSetup } from "./sdk/shared-setup.ts";
import { type MemberFilter, membersInUse } from "./sdk/unused-members.ts";

/** Replaces packages by the given source, for imports from files that match `importer`. */
function substitute(importer: RegExp, sources: Record<string, string>): Plugin {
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

/** Only the reference and the JSON Schema read an attribute's `doc`, and no Lambda writes those. */
const withoutDocs: Plugin = {
  name: "without-docs",
  setup(build: PluginBuild): void {
    build.onLoad({ filter: /[\\/]src[\\/]spec[\\/]attributes[\\/][\w-]+\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(/(?<=^ *|[{,] )doc: "(?:[^"\\\n]|\\.)*"(?:,|(?= }))/gm, ""),
      loader: "ts",
    }));
  },
};

function forNode(...plugins: Plugin[]): BuildOptions {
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
    plugins,
  };
}

export function forLambda(keeps: MemberFilter = membersInUse()): BuildOptions {
  // Lambda puts its role's credentials in the environment. The rest of the chain would only slow a cold start.
  const environmentOnly = substitute(/@aws-sdk/, {
    "@aws-sdk/credential-provider-node":
      'export { fromEnv as defaultProvider } from "@aws-sdk/credential-provider-env"',
  });
  // No call of ours streams events. The SDK loads that code with `import()`, so none of what it reaches could be pruned.
  const noEventStreams = substitute(/HttpProtocol\.js$/, {
    "@smithy/core/event-streams": 'throw new Error("Event streams are left out of this bundle.")',
  });
  // DynamoDB's client sets up endpoint discovery, which none of its commands uses.
  const noDiscovery = substitute(/client-dynamodb/, {
    "@aws-sdk/middleware-endpoint-discovery": `export const resolveEndpointDiscoveryConfig = (config) => config;
      export const NODE_ENDPOINT_DISCOVERY_CONFIG_OPTIONS = {};`,
  });
  const noEventSigning = substitute(/signature-v4.*SignatureV4\.js$/, {
    "./HeaderFormatter": "export class HeaderFormatter {}",
  });
  // The SDK's own SHA-256 is for a Node that was built without one.
  const nativeHashOnly = substitute(/Sha256Node\.js$/, { "./Sha256Js": "export let Sha256Js" });
  // Only EventBridge's global endpoints are signed for several regions, and that needs a package which we do not have.
  const oneRegion = substitute(/client-eventbridge/, {
    "@aws-sdk/signature-v4-multi-region":
      'export { SignatureV4 as SignatureV4MultiRegion } from "@smithy/signature-v4"',
  });
  // Lambda names the region in the environment, and has no ~/.aws.
  const noRegion = "export async function getInstanceMetadataRegion() {}";
  const noHostSettings = substitute(/@smithy.core.*(regionConfig.config|ModeConfig|fromSharedConfigFiles)\.js$/, {
    "./getInstanceMetadataRegion": noRegion,
    "../config-resolver/regionConfig/getInstanceMetadataRegion": noRegion,
    "../shared-ini-file-loader/loadSharedConfigFiles":
      "export const loadSharedConfigFiles = async () => ({ configFile: {}, credentialsFile: {} })",
  });
  // No client of ours asks for the adaptive retry mode. If the environment does, it gets the standard one.
  const standardRetries = substitute(/middleware-retry.configurations\.js$/, {
    "../util-retry/AdaptiveRetryStrategy":
      'export { StandardRetryStrategy as AdaptiveRetryStrategy } from "@smithy/core/retry"',
  });
  // The SDK has two sets of date parsers for the same formats: an older one for JSON, and a smaller one for XML.
  const oneDateParser = substitute(/@smithy.core.*serde.index\.js$/, {
    "./date-utils": `export const dateToUtcString = (date) => date.toUTCString();
      export {
        _parseEpochTimestamp as parseEpochTimestamp,
        _parseRfc3339DateTimeWithOffset as parseRfc3339DateTime,
        _parseRfc3339DateTimeWithOffset as parseRfc3339DateTimeWithOffset,
        _parseRfc7231DateTime as parseRfc7231DateTime,
      } from "@smithy/core/serde";`,
  });
  const noExtensions = substitute(/@aws-sdk.client-.*Client\.js$/, {
    "./runtimeExtensions": `export function resolveRuntimeExtensions(config, extensions) {
      if (extensions.length > 0) throw new Error("The SDK's extensions are left out of this bundle.");
      return config;
    }`,
  });
  // No client of ours has a logger. Lambda's loop detection covers only services that none of them calls.
  const noPlugin = "() => ({ applyToStack() {} })";
  const noLogsOrTraces = substitute(/@aws-sdk.core.*client.index\.js$/, {
    "./middleware-logger/lazyLog": "export let lazyLog",
    "./middleware-logger/loggerMiddleware": `export let loggerMiddlewareOptions;
      export const bindLoggerMiddleware = () => {}, bindGetLoggerPlugin = () => ${noPlugin};`,
    "./middleware-recursion-detection/recursionDetectionMiddleware": "export let recursionDetectionMiddleware",
    "./middleware-recursion-detection/getRecursionDetectionPlugin": `export const getRecursionDetectionPlugin = ${noPlugin}`,
  });
  const noS3 = substitute(/getEndpointFromInstructions\.js$/, {
    "../service-customizations": "export let resolveParamsForS3",
  });
  // These only tell AWS, in the user agent, which of the SDK's features a call used.
  const noFeatureCodes = substitute(/user-agent-middleware\.js$/, {
    "./check-features": "export const checkFeatures = () => {}",
  });
  const unused = [
    noFeatureCodes,
    noLogsOrTraces,
    noS3,
    noEventStreams,
    noEventSigning,
    noDiscovery,
    nativeHashOnly,
    oneRegion,
    noExtensions,
  ];
  return {
    ...forNode(
      compactSdk(keeps),
      sharedSetup,
      environmentOnly,
      noHostSettings,
      standardRetries,
      oneDateParser,
      ...unused,
      withoutDocs,
    ),
    target: "node22",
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
    ...forNode(
      compactSdk(() => true),
      localTasksOnly,
    ),
    target: "node20.19",
    // The same parser, which can be pruned. Its build for Node also reads the environment for every token.
    alias: { yaml: join(packageRoot(), "node_modules/yaml/browser/index.js") },
    // These load native code or files of their own, and are installed as dependencies.
    external: ["dynalite", "level"],
  };
}
