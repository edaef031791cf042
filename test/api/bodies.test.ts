import { describe, expect, test } from "vitest";
import { MAX_BODY_BYTES, MAX_BODY_DEPTH } from "../../src/api/routes.ts";
import { AMI, fleet } from "../support/fleets.ts";
import type { TestStack } from "../support/stack.ts";
import { expectProblem, KINDS, shareStack, withoutEffect } from "./support.ts";

let stack: TestStack;
shareStack((started) => (stack = started));

const SPEC = fleet({ tags: { note: 'é 世界 🚀 \\ "a": {"a": [' } });
const JSON_TEXT = JSON.stringify(SPEC, null, 2);
const BOM = "\ufeff";
const startingWith = (members: string) => `{${members},${JSON.stringify(fleet()).slice(1)}`;

/** A plan and a submission must refuse alike. */
async function refused(status: number, body: unknown, url = "/fleets/refused") {
  const [put, plan] = await withoutEffect(stack, async () => [
    await stack.api("PUT", url, body),
    await stack.api("POST", `${url}/plan`, body),
  ]);
  expect(plan?.body).toEqual(put?.body);
  return expectProblem(put as NonNullable<typeof put>, status);
}

test.each([
  ["with a byte order mark", Buffer.from(BOM + JSON_TEXT)],
  ["with Windows line ends", JSON_TEXT.replaceAll("\n", "\r\n")],
  ["in UTF-16", Buffer.from(BOM + JSON_TEXT, "utf16le")],
  ["in big-endian UTF-16", Buffer.from(BOM + JSON_TEXT, "utf16le").swap16()],
  ["padded to the size limit", JSON_TEXT + " ".repeat(MAX_BODY_BYTES - Buffer.byteLength(JSON_TEXT))],
])("a body %s means the same as a clean one", async (_, body) => {
  await stack.apply("clean", SPEC);
  expect((await stack.api("PUT", "/fleets/clean", body)).status).toBe(200);
});

test("a body sent with curl's default content type is read as JSON", async () => {
  await stack.apply("clean", SPEC);
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  expect((await stack.api("PUT", "/fleets/clean", JSON_TEXT, headers)).status).toBe(200);
});

describe("400", () => {
  test.each([
    ["no body", undefined, /empty/],
    ["only white space", " \r\n", /empty/],
    ["YAML", "target_capacity: 2\n", /not JSON/],
    ["a body cut short", JSON_TEXT.slice(0, -9), /not JSON/],
    ["two objects", JSON_TEXT + JSON_TEXT, /not JSON/],
    ["Latin-1", Buffer.from('{"tags":{"a":"é"}}', "latin1"), /UTF-8/],
    ["UTF-16 without a mark", Buffer.from(JSON_TEXT, "utf16le"), /without a byte order mark/],
    ["a comment", `// web\n${JSON_TEXT}`, /not JSON/],
    ["a trailing comma", '{"target_capacity":2,}', /not JSON/],
    ["a repeated key", startingWith('"target_capacity":9'), /target_capacity.*twice/],
    ["a repeated key in a block", startingWith('"tags":{"a":"1","a":"2"}'), /"a".*twice/],
    ["a repeated key that is escaped once", startingWith('"tags":{"é":"1","\\u00e9":"2"}'), /twice/],
    ["a repeated key far from its colon", startingWith(`"target_capacity"${" ".repeat(80)}:9`), /twice/],
  ])("answers %s", async (_, body, words) => {
    expect((await refused(400, body)).detail).toMatch(words);
  });

  test("never quotes the body, which may hold a secret", async () => {
    expect(JSON.stringify(await refused(400, '{"user_data": hunter2}'))).not.toContain("hunter2");
    const unescaped = '{"user_data": "echo {"hunter2": 1, "hunter2": 2, "hunter2": 3}"}';
    expect(JSON.stringify(await refused(400, unescaped))).not.toContain("hunter2");
  });
});

describe("413", () => {
  const nested = (levels: number) => `${'{"tags":'.repeat(levels)}1${"}".repeat(levels)}`;

  test("states the size limit", async () => {
    expect((await refused(413, JSON_TEXT.padEnd(MAX_BODY_BYTES + 1))).detail).toContain(String(MAX_BODY_BYTES));
  });

  test("begins one level past the stated depth", async () => {
    await refused(422, nested(MAX_BODY_DEPTH));
    expect((await refused(413, nested(MAX_BODY_DEPTH + 1))).detail).toContain(`${MAX_BODY_DEPTH} levels`);
    await refused(413, "[".repeat(1_000_000));
  });
});

describe("422", () => {
  test("lists every fault at once, each with its path", async () => {
    const { errors } = await refused(422, {
      target_capacty: 2,
      spot_price: "cheap",
      allocation_strategy: "fastest",
      launch_specification: [
        { ami: AMI, instance_type: "m5.large" },
        { ami: AMI, root_block_device: { volume_size: -1 } },
      ],
    });
    expect(errors.map(({ path }) => path)).toEqual(
      expect.arrayContaining([
        "iam_fleet_role",
        "target_capacty",
        "spot_price",
        "allocation_strategy",
        "launch_specification[1].instance_type",
        "launch_specification[1].root_block_device.volume_size",
      ]),
    );
    expect(errors.find(({ path }) => path === "target_capacty")?.message).toContain("target_capacity");
  });

  test.each(["null", "[]", "7", '"web"', "true", "{}"])("answers %s, which is JSON but no spec", async (body) => {
    for (const { base } of KINDS) expect((await refused(422, body, `${base}/refused`)).errors).not.toEqual([]);
  });

  test("answers a spec of the other kind", async () => {
    await refused(422, KINDS[1].spec());
    await refused(422, KINDS[0].spec(), "/instances/refused");
  });

  test.each([
    ["user data past 16 KiB", fleet({}, { user_data: "#".repeat(16_385) }), /user_data$/],
    ["a file, which only the CLI can read", fleet({}, { user_data_file: "boot.sh" }), /user_data_file$/],
    ["a hash of user data that is not stored", fleet({}, { user_data_sha256: "a".repeat(64) }), /user_data_sha256$/],
    ["an expiry that has passed", fleet({ valid_until: "2020-01-01T00:00:00Z" }), /^valid_until$/],
    ["one of our own tags", fleet({ tags: { "spotkeeper:name": "other" } }), /^tags/],
    ["a number too large to hold", JSON.stringify(fleet()).replace(":2,", ":1e999,"), /^target_capacity$/],
  ])("answers %s", async (_, body, path) => {
    expect((await refused(422, body)).errors).toMatchObject([{ path: expect.stringMatching(path) }]);
  });

  test("keeps its answer small for a body with a hundred thousand faults", async () => {
    const unknown = Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [`field_${index}`, 1]));
    expect(JSON.stringify(await refused(422, fleet(unknown))).length).toBeLessThan(1_000_000);
  });

  test("leaves a running fleet's spec as it was", async () => {
    const before = await stack.apply("kept", fleet());
    await refused(422, fleet({ target_capacity: -1 }), "/fleets/kept");
    expect(await stack.get("kept")).toMatchObject({ generation: 1, spec: before.spec });
  });

  test.each(["-web", "_web", "a.b", "a b", "a/b", "a#b", "web\n", "wéb", "x".repeat(64)])(
    "answers the name %j",
    async (name) => {
      expect((await refused(422, SPEC, `/fleets/${encodeURIComponent(name)}`)).errors).toMatchObject([
        { path: "name" },
      ]);
    },
  );
});

test.each(["x".repeat(63), "0", "constructor", "plan", "Clean"])("%s is a name like any other", async (name) => {
  expect(await stack.apply(name, fleet())).toMatchObject({ name, generation: 1, status: { phase: "active" } });
});

test("fifty specifications with 16 KiB of user data each are accepted and given back", async () => {
  const launch_specification = Array.from({ length: 50 }, (_, index) => ({
    ami: AMI,
    instance_type: `m5.${index + 2}xlarge`,
    user_data: `#!/bin/sh\n# ${index}\n`.padEnd(16_384, "#"),
  }));
  const { spec, status } = await stack.apply("large", fleet({ launch_specification }));
  expect(status.phase).toBe("active");
  expect(spec.launch_specification).toEqual(
    expect.arrayContaining(launch_specification.map((launch) => expect.objectContaining(launch))),
  );
});
