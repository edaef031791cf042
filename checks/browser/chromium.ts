import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const SETTING = "SPOTKEEPER_CHROMIUM";
const COMMANDS = ["chromium", "chromium-browser", "google-chrome"];
/** Without these, Chromium calls home as it starts. */
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function onPath(command: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, command))
    .find((file) => existsSync(file));
}

function findChromium(): string | undefined {
  const chosen = process.env[SETTING];
  if (chosen && !existsSync(chosen)) throw new Error(`${SETTING} names ${chosen}, which does not exist.`);
  return chosen || COMMANDS.map(onPath).find(Boolean);
}

/** Runs once before the tests. */
export function setup(): void {
  if (findChromium()) return;
  if (process.getuid?.() !== 0 || !onPath("apt-get")) {
    throw new Error(
      `The browser tests need Chromium. Install it (on Debian: sudo apt-get install chromium), or set ${SETTING} to the path of Chromium or Chrome.`,
    );
  }
  const options = { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } } as const;
  execFileSync("apt-get", ["update", "-qq"], options);
  execFileSync(
    "apt-get",
    ["install", "-y", "-qq", "--no-install-recommends", "chromium", "fonts-dejavu-core"],
    options,
  );
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: findChromium(), args: FLAGS });
}
