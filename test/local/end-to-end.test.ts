import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/lib/package-root.ts";
import { startTestStack } from "../support/stack.ts";

const spec = {
  iam_fleet_role: "arn:aws:iam::111122223333:role/fleet",
  target_capacity: 2,
  launch_specification: [{ ami: "ami-0123456789abcdef0", instance_type: "m5.large" }],
};

test("a submitted spec becomes an active fleet, and a deleted one goes", async () => {
  const stack = await startTestStack();
  onTestFinished(stack.close);
  const { status } = await stack.apply("web", spec);
  expect(status.phase).toBe("active");
  expect(stack.simulator.fleets()).toMatchObject([{ id: status.id, state: "active" }]);
  expect(stack.executions[0].states.map(({ name }) => name)).toContain("RequestWithRetry");
  await stack.remove("web");
  expect(stack.simulator.fleets()[0].state).toMatch(/^cancelled/);
});

test("a table write can be made to fail, and then nothing is accepted", async () => {
  const stack = await startTestStack();
  onTestFinished(stack.close);
  const mend = stack.failTableWrites();
  expect((await stack.api("PUT", "/fleets/web", spec)).status).toBeGreaterThanOrEqual(500);
  mend();
  expect((await stack.api("GET", "/fleets/web")).status).toBe(404);
});

test("a killed process leaves its table and no lock behind", async () => {
  const dataDir = await mkdtemp(join(tmpdir(), "spotkeeper-"));
  onTestFinished(() => rm(dataDir, { recursive: true }));
  const args = ["--import", "tsx", "src/cli/main.ts", "local", "--port", "0", "--ec2-port", "0", "--data", dataDir];
  const child = spawn(process.execPath, args, { cwd: packageRoot(), stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [ready] = await once(createInterface({ input: child.stdout }), "line");
  const url = `${ready.replace("ready ", "")}/fleets/web`;
  expect((await fetch(url, { method: "PUT", body: JSON.stringify(spec) })).status).toBe(202);
  await expect(startTestStack({ dataDir })).rejects.toThrow("in use by another spotkeeper");
  child.kill("SIGKILL");
  await once(child, "close");

  const stack = await startTestStack({ dataDir, now: Date.now(), scanIntervalSeconds: 60 });
  onTestFinished(stack.close);
  const { status } = await stack.settle("web");
  expect(stack.simulator.fleets()).toMatchObject([{ id: status.id, state: "active" }]);
});
