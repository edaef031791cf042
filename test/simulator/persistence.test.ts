import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { createSimulator } from "../../src/simulator/index.ts";
import { HOUR, LAUNCH, START, start } from "./harness.ts";

function directory() {
  const dataDir = mkdtempSync(join(tmpdir(), "simulator-"));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  return { dataDir, file: join(dataDir, "ec2.jsonl") };
}

test("a restart keeps resources, tokens and history, finishes what was under way, and repeats no id", async () => {
  const { dataDir } = directory();
  const before = await start({ dataDir });
  const config = { ClientToken: "t", ValidUntil: new Date(START + HOUR) };
  const id = await before.launch(config);
  await before.ec2.requestSpotInstances({ LaunchSpecification: LAUNCH });
  await before.ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 3 });

  const after = await start({ dataDir });
  after.pass(1000);
  expect(await after.describe(id)).toEqual(await before.describe(id));
  expect(await after.history(id)).toEqual(await before.history(id));
  expect(after.simulator.instances()).toEqual(before.simulator.instances());
  before.simulator.close();
  expect(await after.request(config)).toBe(id);
  expect(await after.request()).not.toBe(id);
  after.pass(1000);
  expect(await after.describe(id)).toMatchObject({ state: "active", FulfilledCapacity: 3 });
  expect(after.simulator.spotRequests()).toMatchObject([{ state: "active" }]);
});

test("a torn last line is dropped, and what is written after it is kept", async () => {
  const { dataDir, file } = directory();
  const first = await (await start({ dataDir })).request();
  appendFileSync(file, '{"random":1,"edits":{"fle');
  const second = await (await start({ dataDir })).request();
  expect((await start({ dataDir })).simulator.fleets().map(({ id }) => id)).toEqual([first, second]);
});

test.each([
  { contents: '{"format":2}\n{"anything":1}\ntorn', words: "has format 2" },
  { contents: '{"format":1}\nnonsense\n{"random":1,"edits":{}}\n', words: "damaged at line 2" },
  { contents: "some other file", words: "damaged at line 1" },
])("a file that $words is refused and left as it was", ({ contents, words }) => {
  const { dataDir, file } = directory();
  writeFileSync(file, contents);
  expect(() => createSimulator({ dataDir })).toThrow(words);
  expect(readFileSync(file, "utf8")).toBe(contents);
});

test("the journal does not grow with the number of changes", async () => {
  const { dataDir, file } = directory();
  const { request, simulator } = await start({ dataDir });
  const id = await request();
  for (let round = 0; round < 250; round++) {
    const Tags = Array.from({ length: 50 }, (_, n) => ({ Key: `key${n}`, Value: String(round).padEnd(256) }));
    simulator.call("CreateTags", { Resources: [id], Tags });
  }
  expect(statSync(file).size).toBeLessThan(1_200_000);
  expect((await start({ dataDir })).simulator.fleet(id)?.tags.key0?.trim()).toBe("249");
});

test("every fleet that was answered for survives kill -9", async () => {
  const { dataDir } = directory();
  const answered: string[] = [];
  for (const killAt of [10, 90]) {
    const script = join(import.meta.dirname, "crashing-writer.ts");
    const child = spawn(process.execPath, ["--import", "tsx", script, dataDir], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    for await (const id of createInterface(child.stdout)) if (answered.push(id) >= killAt) child.kill("SIGKILL");
    expect((await exited)[1]).toBe("SIGKILL");
  }
  const simulator = createSimulator({ dataDir });
  expect(simulator.fleets().map(({ id }) => id)).toEqual(expect.arrayContaining(answered));
  expect(new Set(answered).size).toBe(answered.length);
  simulator.close();
});
