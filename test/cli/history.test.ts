import { expect, test } from "vitest";
import { fleet, OTHER_AMI } from "../support/fleets.ts";
import { localCli } from "./local.ts";

const TAGS = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`key${index}`, "value"]));
const entriesIn = (text: string) => text.split("\n").filter((line) => /^\d{4}-/.test(line));

test("--limit counts entries, and only --revisions lists every change", async () => {
  const { spotkeeper, apply } = await localCli();
  await apply("web", fleet());
  await apply("web", fleet({ tags: TAGS }));

  const five = await spotkeeper("history web --limit 5");
  expect(entriesIn(five.stdout)).toHaveLength(5);
  expect(five.stdout.split("\n").length).toBeLessThanOrEqual(10);
  expect(five.stderr).toContain("the newest 5");

  const { stdout } = await spotkeeper("history web");
  const { events } = (await spotkeeper("history web --json")).json();
  expect(entriesIn(stdout).map((line) => line.split(/ +/)[3])).toEqual(events.map(({ reason }: never) => reason));
  expect(stdout).toMatch(/submitted generation 2\.\n( {4}\+ tags.*\n){3} {4}\.\.\. and 17 more lines/);
  expect(stdout).not.toContain("iam_fleet_role");

  const full = (await spotkeeper("history web --revisions")).stdout;
  expect([entriesIn(full).length, full.match(/\+ tags/g)?.length]).toEqual([2, 20]);
  expect(full).toContain("iam_fleet_role");
});

test("without a name it covers every resource, deleted ones too", async () => {
  const { spotkeeper, apply } = await localCli();
  expect(await spotkeeper("history")).toMatchObject({ code: 0, stdout: "", stderr: "There are no recent events.\n" });
  await apply("web", fleet());
  await apply("jobs", fleet());
  await apply("web", fleet({}, { ami: OTHER_AMI }));
  await spotkeeper("delete jobs");

  const { stdout } = await spotkeeper("history");
  expect(stdout).toMatch(/fleet\/web +generation 2 +Submitted.*\n +~ launch_specification\[0\].ami/);
  expect(stdout).toMatch(/fleet\/jobs +generation 1 +Deleted/);
  expect(entriesIn((await spotkeeper("history --limit 3")).stdout)).toHaveLength(3);
  expect((await spotkeeper("history --json")).json().revisions).toMatchObject([
    { kind: "fleet", name: "web", generation: 1 },
    { kind: "fleet", name: "web", generation: 2 },
  ]);
  expect((await spotkeeper("history --revisions")).stderr).toContain("go with a name");
});
