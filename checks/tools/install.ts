import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { mustRun } from "./process.ts";

/** Each tool has an environment of its own, since their Python requirements disagree. */
export const TOOLS = {
  opentofu: ["opentofu=1.11.5", "terraform-provider-aws=6.46.0"],
  moto: ["python=3.12", "moto=5.1.22", "flask", "flask-cors"],
  "cfn-lint": ["python=3.12", "cfn-lint=1.47.1"],
  actionlint: ["actionlint=1.7.12", "shellcheck=0.11.0"],
  node: ["nodejs=24.16.0"],
} as const;

export type Tool = keyof typeof TOOLS;

const MICROMAMBA_MISSING =
  "micromamba is not on the PATH. The outside tools come from conda-forge, and micromamba installs them: " +
  "get it from your package manager (for example `brew install micromamba`), then run this again.";

function cacheDirectory(): string {
  const { SPOTKEEPER_TOOLS_DIR, XDG_CACHE_HOME } = process.env;
  return SPOTKEEPER_TOOLS_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "spotkeeper", "tools");
}

/** Returns the tool's environment, whose programs are in `bin`. Installs it on first use. */
export async function install(tool: Tool): Promise<string> {
  const packages = TOOLS[tool];
  const pins = createHash("sha256").update(packages.join(" ")).digest("hex").slice(0, 8);
  const prefix = join(cacheDirectory(), `${tool}-${pins}`);
  // Written last, so an interrupted install is done again rather than trusted.
  const marker = join(prefix, ".installed");
  if (existsSync(marker)) return prefix;

  await mustRun("micromamba", ["--version"]).catch((cause: unknown) => {
    throw new Error(MICROMAMBA_MISSING, { cause });
  });
  console.error(`Installing ${packages.join(", ")} from conda-forge into ${prefix}`);
  await rm(prefix, { recursive: true, force: true });
  await mkdir(cacheDirectory(), { recursive: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await mustRun("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages], {
    timeoutMs: 30 * 60_000,
  });
  await writeFile(marker, `${packages.join("\n")}\n`);
  return prefix;
}
