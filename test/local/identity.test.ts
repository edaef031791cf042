import { cpSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connectTable } from "../../src/aws/table.ts";
import { markerAtOpening } from "../../src/local/marker.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import { directory, during, identityOf, keysOf, open, openTicking, put } from "./data-support.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});

function copyOf(path: string) {
  const copy = directory();
  cpSync(path, copy, { recursive: true });
  return copy;
}

function restoreTable(dataDir: string, from: string) {
  rmSync(join(dataDir, "table"), { recursive: true });
  cpSync(join(from, "table"), join(dataDir, "table"), { recursive: true });
}

test.each([
  { when: "the seal matches", seals: ["a"], seal: "a", id: "kept" },
  { when: "a renewal stopped before the seal", seals: ["a", "b"], seal: "a", id: "kept" },
  { when: "a renewal stopped after the seal", seals: ["a", "b"], seal: "b", id: "kept" },
  { when: "the first renewal stopped before the seal", seals: [null, "a"], seal: null, id: "kept" },
  { when: "the seal is another", seals: ["b"], seal: "a", id: "fresh" },
  { when: "the table is from before seals", seals: ["a"], seal: null, id: "fresh" },
])("the table's id is $id when $when", ({ seals, seal, id }) => {
  const marker = markerAtOpening({ name: "kept", tableId: "kept", seals }, seal, { name: "fresh", tableId: "fresh" });
  expect(marker).toEqual({ name: "kept", tableId: id, seals: [seal] });
});

test("every function gets the stack's name, and DescribeTable costs no units", async () => {
  const scan = (runtime: Runtime) => async () => {
    const { id } = await connectTable(runtime).describe();
    return { name: runtime.env.STACK_NAME, id };
  };
  const stack = await open(directory(), { handlers: { scan } });
  onTestFinished(stack.close);
  expect(stack.name).toMatch(/^local-[0-9a-f]{8}$/);
  expect(await stack.scan()).toEqual(await identityOf(stack));
  expect(new Set(stack.cloud.manifest.functions.map(({ env }) => env.STACK_NAME))).toEqual(new Set([stack.name]));
  expect(stack.cloud.usage).toMatchObject({ readUnits: 0, writeUnits: 0 });
  expect(stack.cloud.usage.functions.scan.actions).toEqual({ "dynamodb:DescribeTable": 1 });
});

test("without a data directory each run has its own name, and reidentify changes only the id", async () => {
  const other = await during(undefined, identityOf);
  await during(undefined, async (stack) => {
    await put(stack, "one");
    const before = await identityOf(stack);
    stack.table.reidentify();
    expect(before.name).not.toBe(other.name);
    expect((await identityOf(stack)).id).not.toBe(before.id);
    expect(await keysOf(stack)).toEqual(["one"]);
  });
});

describe("the name and the table's id stay", () => {
  test("through a restart, and a copy or move of the whole directory", async () => {
    const dataDir = directory();
    const first = await during(dataDir, identityOf);
    const [copy, moved] = [copyOf(dataDir), join(directory(), "moved")];
    expect(await during(dataDir, identityOf)).toEqual(first);
    renameSync(dataDir, moved);
    expect(await during(moved, identityOf)).toEqual(first);
    expect(await during(copy, identityOf)).toEqual(first);
  });

  test.each([1, 2])("in a directory of format %i from an earlier release, which can still read it", async (format) => {
    const dataDir = copyOf(`test/store/fixtures/format-${format}`);
    expect(await during(dataDir, identityOf)).toEqual(await during(dataDir, identityOf));
    expect(/"format"\s*:\s*(\d+)/.exec(readFileSync(join(dataDir, "spotkeeper-data.json"), "utf8"))?.[1]).toBe("2");
  });

  test("wherever the process dies in renewing the seal", async () => {
    const fs = await vi.importActual<typeof import("node:fs")>("node:fs");
    const dataDir = directory();
    const stack = await openTicking(dataDir);
    const first = await identityOf(stack);
    const crashes: string[] = [];
    vi.mocked(renameSync).mockImplementation((from, to) => {
      crashes.push(copyOf(dataDir));
      fs.renameSync(from, to);
    });
    stack.tick();
    vi.mocked(renameSync).mockImplementation(fs.renameSync);
    await stack.close();
    expect(crashes).toHaveLength(3);
    for (const crash of crashes) expect(await during(crash, identityOf)).toEqual(first);
  });

  test("through a start that fails for want of the table", async () => {
    const dataDir = directory();
    const first = await during(dataDir, identityOf);
    const whole = copyOf(dataDir);
    rmSync(join(dataDir, "table"), { recursive: true });
    mkdirSync(join(dataDir, "table"));
    await expect(open(dataDir)).rejects.toThrow("damaged");
    restoreTable(dataDir, whole);
    expect(await during(dataDir, identityOf)).toEqual(first);
  });
});

describe("the table gets a new id, and keeps it,", () => {
  async function expectNewId(dataDir: string, before: Awaited<ReturnType<typeof identityOf>>) {
    const after = await during(dataDir, identityOf);
    expect(after.name).toBe(before.name);
    expect(after.id).not.toBe(before.id);
    expect(await during(dataDir, identityOf)).toEqual(after);
    return after;
  }

  test("each time a copy is put back, even after a run that was killed at once", async () => {
    const dataDir = directory();
    const first = await during(dataDir, identityOf);
    const backup = copyOf(dataDir);
    const killed = await during(dataDir, async () => copyOf(dataDir));
    restoreTable(killed, backup);
    const second = await expectNewId(killed, first);
    restoreTable(killed, backup);
    await expectNewId(killed, second);
  });

  test.each(["tick", "close"] as const)("when the copy is from before the last %s", async (moment) => {
    const dataDir = directory();
    const stack = await openTicking(dataDir);
    onTestFinished(stack.close);
    const first = await identityOf(stack);
    const backup = copyOf(dataDir);
    await stack[moment]();
    const later = copyOf(dataDir);
    restoreTable(later, backup);
    await expectNewId(later, first);
  });

  test("when the copy is put back under a running stack, which stops", async () => {
    const dataDir = directory();
    const first = await during(dataDir, identityOf);
    const backup = copyOf(dataDir);
    const stack = await open(dataDir);
    restoreTable(dataDir, backup);
    await expect(stack.close()).rejects.toThrow("it was replaced while in use");
    await expectNewId(dataDir, first);
  });

  test("when told to", async () => {
    const dataDir = directory();
    const first = await during(dataDir, identityOf);
    const running = await during(dataDir, (stack) => {
      stack.table.reidentify();
      return identityOf(stack);
    });
    expect(await expectNewId(dataDir, first)).toEqual(running);
  });
});
