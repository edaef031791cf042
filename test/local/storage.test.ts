import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Level } from "level";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isLogDamaged } from "../../src/local/level-log.ts";
import { storageError } from "../../src/local/storage-error.ts";
import { directory, during, keysOf, open, openTicking, put } from "./data-support.ts";

const MARKER = "spotkeeper-data.json";
const FLEET = {
  IamFleetRole: "arn:aws:iam::111122223333:role/fleet",
  TargetCapacity: 1,
  LaunchSpecifications: [{ ImageId: "ami-0123456789abcdef0", InstanceType: "m5.large" as const }],
};

const remove = (path: string) => rmSync(path, { recursive: true, force: true });
const garble = (path: string) => writeFileSync(path, "This is not what was written here.\n");
const system = (code: string, fields = {}) => Object.assign(new Error(`${code}: failed`), { code, ...fields });
const level = (words: string) => new Error("Failed", { cause: new Error(`IO error: /d/000003.log: ${words}`) });

function toFile(path: string) {
  remove(path);
  garble(path);
}

function toFolder(path: string) {
  remove(path);
  mkdirSync(path, { recursive: true });
}

function inside(pattern: RegExp, spoil: (path: string) => void) {
  return (folder: string) => {
    for (const name of readdirSync(folder)) if (pattern.test(name)) spoil(join(folder, name));
  };
}

test.each([
  [system("ENOSPC"), "/d: the disk is full. Free some space, or choose another --data directory."],
  [level("No space left on device"), "/d: the disk is full. Free"],
  [level("Disk quota exceeded"), "/d: the disk quota is used up. Free"],
  [level("Read-only file system"), "/d: the file system is read-only. Mount"],
  [level("Permission denied"), "/d: permission is denied. Let"],
  [system("EACCES", { path: "/d/f" }), "/d/f: permission is denied. Let"],
  [system("EROFS", { path: "/d/f.draft", dest: "/d/f" }), "/d/f: the file system is read-only. Mount"],
  [system("EIO"), "/d: EIO: failed. Check the disk"],
])("words %s as %s", (thrown, words) => {
  expect(storageError("/d", thrown).message).toContain(`Cannot keep data in ${words}`);
});

test("a LevelDB log may be cut short anywhere or end in zeros, but not be changed", async () => {
  const folder = directory();
  const database = new Level(folder);
  // The first record ends 3 bytes short of its block, and the second spans two.
  for (const bytes of [32_740, 40_000, 10]) await database.put("k", "v".repeat(bytes));
  await database.close();
  const log = readFileSync(join(folder, "000003.log"));
  expect([...log.subarray(32_764, 32_768)]).toEqual([118, 0, 0, 0]);
  for (const end of [0, 3, 100, 32_766, 32_770, 50_000, log.length]) {
    expect(isLogDamaged(log.subarray(0, end)), `cut at ${end}`).toBe(false);
  }
  expect(isLogDamaged(Buffer.concat([log, Buffer.alloc(100)]))).toBe(false);
  for (const at of [0, 4, 6, 100, 50_000, log.length - 1]) {
    expect(isLogDamaged(Buffer.from(log).fill(0xff, at, at + 1)), `changed at ${at}`).toBe(true);
  }
  expect(isLogDamaged(Buffer.from(log).fill(0, 0, 512))).toBe(true);
});

describe("at the start", () => {
  test.each([
    ["is a folder", MARKER, toFolder, "a folder is where a file should be"],
    ["is garbled", MARKER, garble, "it is damaged"],
    ["is cut short", MARKER, (path: string) => writeFileSync(path, '{"format":2,"na'), "it is damaged"],
    ["is a file", "lock", toFile, "a file is where a folder should be"],
    ["is garbled", "lock", inside(/^CURRENT$/, garble), "it is damaged. Remove it"],
    ["is a file", "table", toFile, "a file is where a folder should be"],
    ["lacks CURRENT", "table", inside(/^CURRENT$/, remove), "it is damaged (CURRENT is missing)"],
    ["lacks its log", "table", inside(/\.log$/, remove), "it is damaged (its .log file is missing)"],
    ["lacks its data", "table", inside(/\.ldb$/, remove), "it is damaged. Restore"],
    ["has a garbled log", "table", inside(/\.log$/, garble), "it is damaged (0"],
    ["has garbled data", "table", inside(/\.ldb$/, garble), "it is damaged. Restore"],
    ["has a garbled manifest", "table", inside(/^MANIFEST/, garble), "it is damaged. Restore"],
    ["is a folder", "table/spotkeeper-seal", toFolder, "a folder is where a file should be"],
    ["is a file", "ec2", toFile, "a file is where a folder should be"],
    ["is a folder", "ec2/ec2.jsonl", toFolder, "a folder is where a file should be"],
  ])("if it %s, %s is named, and mending it is enough", async (_how, name, spoil, cause) => {
    const [dataDir, copy] = [directory(), directory()];
    await during(dataDir, (stack) => put(stack, "one"));
    cpSync(dataDir, copy, { recursive: true });
    const path = join(dataDir, name);
    spoil(path);
    await expect(open(dataDir)).rejects.toThrow(`Cannot keep data in ${path}: ${cause}`);
    remove(path);
    if (name !== "ec2/ec2.jsonl") cpSync(join(copy, name), path, { recursive: true });
    expect(await during(dataDir, keysOf)).toEqual(["one"]);
  });
});

describe("while running", () => {
  test.each([
    [MARKER, toFolder, "a folder is where a file should be"],
    ["lock", remove, "it was moved or deleted while in use"],
    ["table", remove, "it was moved or deleted while in use"],
    ["ec2", toFile, "a file is where a folder should be"],
  ])("a spoilt %s stops the stack at the next tick", async (name, spoil, cause) => {
    const dataDir = directory();
    const stack = await openTicking(dataDir);
    const message = `Cannot keep data in ${join(dataDir, name)}: ${cause}`;
    spoil(join(dataDir, name));
    stack.tick();
    await stack.failed;
    const response = await fetch(`${stack.url}/fleets`);
    expect([response.status, await response.text()]).toEqual([503, expect.stringContaining(message)]);
    await expect(put(stack, "late")).rejects.toThrow();
    await expect(stack.close()).rejects.toThrow(message);
  });

  test("a change that the simulator's timer cannot store stops the stack", async () => {
    const dataDir = directory();
    const first = await open(dataDir);
    first.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: FLEET });
    await first.close();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], now: 0 });
    onTestFinished(() => void vi.useRealTimers());
    const stack = await open(dataDir);
    const journal = join(dataDir, "ec2", "ec2.jsonl");
    toFolder(journal);
    vi.setSystemTime(vi.getRealSystemTime() + 3_600_000);
    vi.runOnlyPendingTimers();
    await expect(stack.close()).rejects.toThrow(`Cannot keep data in ${journal}: a folder is where a file should be`);
  });
});
