import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { startLocalStack } from "../../src/local/index.ts";
import { workspace } from "../files/workspace.ts";

const PAGE = readFileSync("docs/tutorial.md", "utf8");
const STEPS = [...PAGE.matchAll(/```sh\n(.*?)```\n(?:\n```text\n(.*?)\n```)?/gs)].map(([, script = "", shown]) => ({
  script,
  shown: shown?.split("\n") ?? [],
}));

/** A reader runs these again until the fleet has got there. */
const onlyReads = (script: string) =>
  script
    .trim()
    .split("\n")
    .every((line) => /^npx spotkeeper (list|explain|history|report|delete web --dry-run)/.test(line));

/** The shown lines that are not in the output, in their order. The width of a column does not count. */
function missingFrom(output: string, shown: string[]) {
  const squeeze = (line: string) => line.trim().replace(/ +/g, " ");
  let rest = output.split("\n").map(squeeze);
  return shown.filter((line) => {
    const parts = squeeze(line)
      .split("…")
      .map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
    const at = rest.findIndex((each) => new RegExp(`^${parts.join(".*")}$`).test(each));
    rest = rest.slice(at + 1);
    return at < 0;
  });
}

test("the tutorial's commands print what it shows, and do what it says", { timeout: 600_000 }, async () => {
  const timings = { activationMs: 100, launchMs: 100, modifyMs: 100, terminateMs: 100, targetHealthyMs: 100 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, simulator: { timings } });
  onTestFinished(() => stack.close());
  const { simulator } = stack;
  const TMPDIR = workspace({ variables: "" });
  const variables = join(TMPDIR, "variables");
  const env = { ...process.env, TMPDIR, SPOTKEEPER_ENDPOINT: stack.url, EC2_PORT: new URL(stack.ec2Url).port };

  async function run(script: string) {
    const inOneShell = `exec 2>&1; set -a; . "$0"; trap 'export -p > "$0"' EXIT\n${script}`;
    const child = spawn("bash", ["-euc", inOneShell, variables], { env, stdio: ["ignore", "pipe", "inherit"] });
    const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
    return { output, code };
  }

  const countReady = () => simulator.instances().filter(({ ready }) => ready).length;
  const readyDuringImages: number[] = [];
  let isShippingImage = false;
  simulator.onChange(() => {
    if (isShippingImage) readyDuringImages.push(countReady());
  });

  expect(STEPS.flatMap(({ shown }) => shown.slice(0, 1))).toHaveLength(PAGE.split("```text").length - 1);
  for (const { script, shown } of STEPS) {
    const shipsImage = script.includes("s/ami:");
    // EC2 counts the autoscaler's two instances a moment before they are ready.
    if (shipsImage) await expect.poll(countReady, { timeout: 90_000 }).toBe(6);
    isShippingImage = shipsImage;
    const check = async () => {
      const { output, code } = await run(script);
      const want = { code: script.includes("# exits 1") ? 1 : 0, missing: [] };
      expect({ code, missing: missingFrom(output, shown) }, `${script}\n${output}`).toEqual(want);
    };
    await (onlyReads(script) ? vi.waitFor(check, { timeout: 90_000, interval: 1000 }) : check());
  }

  expect(Math.min(...readyDuringImages)).toBe(6);
  expect(simulator.instances().filter(({ imageId }) => imageId === "ami-0bad0000000000000")).toHaveLength(2);
  expect(simulator.instances().filter(({ state }) => state === "running")).toEqual([]);
  expect(simulator.control.scaling().targets).toEqual([]);
});
