import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../src/local/index.ts";
import { fleet } from "../support/fleets.ts";
import { cli } from "./cli.ts";

test("an export prints only HCL on stdout, and a release leaves the fleet running", async () => {
  const timings = { activationMs: 0, launchMs: 0, pendingMs: 0, bootMs: 0 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const spotkeeper = (line: string, stdin?: string) =>
    cli(line.split(" "), { env: { SPOTKEEPER_ENDPOINT: stack.url }, stdin });
  await spotkeeper("apply -", JSON.stringify({ name: "web", spec: fleet({ spot_max_total_price: "5" }) }));
  const id = stack.simulator.fleets()[0]?.id;

  const text = await spotkeeper("export web --to terraform");
  expect(text).toMatchObject({ code: 0, stderr: expect.stringContaining("not carried over: spot_max_total_price") });
  expect(text.stdout).toContain(`id = "${id}"`);
  expect((await spotkeeper("export web --to terraform --json")).json()).toMatchObject({ id, hcl: text.stdout });
  expect((await spotkeeper("export web --to terraform-asg")).stdout).toContain('resource "aws_autoscaling_group"');
  expect(await spotkeeper("export web")).toMatchObject({ stdout: "", stderr: expect.stringContaining("--to") });

  expect((await spotkeeper("release web --dry-run --json")).json()).toMatchObject({ id, released: false });
  expect(await spotkeeper("release web")).toMatchObject({ code: 0, stdout: expect.stringContaining(`Released ${id}`) });
  expect(stack.simulator.fleets().map(({ state, tags }) => [state, tags])).toEqual([["active", {}]]);
  expect(await spotkeeper("export web --to terraform")).toMatchObject({ code: 1, stdout: "" });
});
