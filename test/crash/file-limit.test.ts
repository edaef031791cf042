import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { directory } from "../local/data-support.ts";
import { fleet, newStack } from "../support/fleets.ts";

// A limit on file size fails writes as a full disk does, and binds root too.
test("a table that cannot grow ends the process with one message, and what was accepted is kept", async () => {
  const dataDir = directory();
  const cli = ["--import", "tsx", "src/cli/main.ts", "local", "--port", "0", "--ec2-port", "0", "--data", dataDir];
  const child = spawn("sh", ["-c", 'ulimit -f 200 && exec "$@"', "sh", process.execPath, ...cli], {
    // The limit would cut the loader's cache files short too.
    env: { ...process.env, TSX_DISABLE_CACHE: "1" },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [exited, stderr] = [once(child, "exit"), text(child.stderr)];
  const [ready] = await once(createInterface({ input: child.stdout }), "line");

  // Each resize stores the script in the table again, while the simulator stores it once.
  const script = randomBytes(6000).toString("hex");
  /** False for a refusal, or for a connection that the ending process dropped. */
  async function resize(target_capacity: number) {
    const body = JSON.stringify(fleet({ target_capacity }, { user_data: script }));
    const response = await fetch(`${ready.replace("ready ", "")}/fleets/web`, { method: "PUT", body }).catch(
      () => undefined,
    );
    return response?.status === 202;
  }
  let accepted = 0;
  while (accepted < 100 && (await resize(1 + (accepted % 2)))) accepted++;

  expect(accepted).toBeGreaterThan(0);
  expect(accepted).toBeLessThan(100);
  expect(await exited).toEqual([1, null]);
  expect((await stderr).trimEnd().split("\n").slice(2)).toEqual([
    `error: Cannot keep data in ${join(dataDir, "table")}: a file has reached the limit on its size. ` +
      "Raise the limit (ulimit -f), or choose another --data directory.",
  ]);
  const stack = await newStack({ dataDir, now: Date.now(), scanIntervalSeconds: 60 });
  const { generation, status } = await stack.settle("web");
  expect([accepted, accepted + 1]).toContain(generation);
  expect(status.phase).toBe("active");
});
