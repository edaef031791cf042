import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { mockServer } from "../client/mock-server.ts";
import { cli } from "./cli.ts";

async function serve(...argv: string[]) {
  const child = spawn(process.execPath, ["--import", "tsx", "src/cli/main.ts", ...argv]);
  const stderr = text(child.stderr);
  onTestFinished(() => void child.kill("SIGKILL"));
  const { value: line = "" } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  expect(line).toMatch(/^ready http:\/\/127\.0\.0\.1:\d+\/?$/);
  const stop = () => {
    child.kill("SIGINT");
    return once(child, "exit");
  };
  return { url: line.replace("ready ", ""), stop, stderr };
}

test("local and ui say where they listen, and stop cleanly at Ctrl-C", async () => {
  const local = await serve("local", "--port", "0", "--ec2-port", "0");
  expect((await cli(["doctor", "--endpoint", local.url])).code).toBe(0);
  const ui = await serve("ui", "--port", "0", "--endpoint", local.url);
  expect([await ui.stop(), await local.stop()]).toEqual(Array(2).fill([0, null]));
});

test("with --ec2-endpoint, neither local nor sim offers the simulator that is not used", async () => {
  const ec2 = await mockServer(() => ({ status: 404, body: "<html/>" }));
  const local = await serve("local", "--port", "0", "--ec2-port", "0", "--ec2-endpoint", ec2.url);
  const refused = await cli(["sim", "quota", "0", "--endpoint", local.url]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`${ec2.url}, which is not a simulator`) });
  await local.stop();
  expect(await local.stderr).toContain(`EC2 calls go to ${ec2.url}.`);
  expect(await local.stderr).not.toContain("simulator");
});

test("the tour runs to its end without a terminal, its measurements hold, and the README quotes it", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "src/demo/main.ts"]);
  for (const said of [
    "Dashboard",
    "device_name=/dev/sdf",
    "nothing changed",
    "0 writes to EC2",
    "was 6 of 6",
    "after the cancel",
    "try next",
  ]) {
    expect(stdout).toContain(said);
  }
  const [, sample = ""] = /```text\n(.*?)\n```/s.exec(readFileSync("README.md", "utf8")) ?? [];
  expect(sample).toContain("2 instances ever ran the bad image");
  for (const line of sample.split("\n")) expect(stdout).toContain(line.replace(/^ +[\d.]+s | \.\.\.$/g, ""));
});

test("the example workflow puts no expression into a command", () => {
  const { jobs } = parse(readFileSync("examples/github-actions.yml", "utf8"));
  const commands = [...jobs.plan.steps, ...jobs.apply.steps].flatMap((step) => step.run ?? []).join("\n");
  expect(commands).toMatch(/spotkeeper plan.*spotkeeper apply/s);
  expect(commands).not.toContain("${{");
});
