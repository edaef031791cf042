import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inlineUserData, userDataHashes } from "../../src/spec/index.ts";
import { launch, SCRIPT } from "./samples.ts";
import { faultsOf, launching, parsed } from "./support.ts";

const base64 = (bytes: string | Uint8Array) => Buffer.from(bytes).toString("base64");
const wrap = (text: string, end: string) => text.replace(/.{1,76}/g, `$&${end}`);
const stored = (user_data: string) => Object.values(parsed("instance", { ...launch, user_data }).userData);
const LONG = SCRIPT.repeat(20);
const BINARY = createHash("sha512").update("bytes").digest().subarray(0, 63);

test.each([
  SCRIPT,
  "test",
  "true",
  "cmds",
  "reboot12",
  "poweroff\n",
  "echo test",
  "KEY=",
  "/usr/local/bin/bootstrap/now/run",
  "0123456789abcdef0123456789abcdef",
  "ECS_CLUSTER=web",
  "\ufeff<powershell>\r\n",
  " \n",
])("%j is plain text", (text) => {
  expect(stored(text)).toEqual([base64(text)]);
});

test.each<[string, string | Uint8Array]>([
  ["a multibyte script", LONG],
  ["a short word", "hi"],
  ["gzip", gzipSync(LONG)],
  ["UTF-16", Buffer.from(`\ufeff${LONG}`, "utf16le")],
  ["Latin-1", Buffer.from("#!/bin/sh\necho café > /etc/motd\n", "latin1")],
  ["other bytes", BINARY],
])("base64 of %s is not encoded again, however it is wrapped", (_what, bytes) => {
  const encoded = base64(bytes);
  for (const text of [encoded, `\ufeff${encoded}\n`, wrap(encoded, "\n"), wrap(encoded, "\r\n"), wrap(encoded, " ")]) {
    expect(stored(text)).toEqual([encoded]);
  }
});

test("the hash is that of the decoded bytes, and may stand in for them", () => {
  const hash = createHash("sha256").update(SCRIPT).digest("hex");
  const { spec } = parsed(
    "fleet",
    launching({ user_data: SCRIPT }, { instance_type: "c5.large", user_data_sha256: hash.toUpperCase() }),
  );
  expect(userDataHashes(spec)).toEqual([hash]);
});

test("the limit is 16 KiB of bytes before encoding", () => {
  expect(faultsOf(launching({ user_data: base64("#".repeat(16_384)) }))).toEqual([]);
  expect(faultsOf(launching({ user_data: `#${"é".repeat(8_192)}` }))[0]?.message).toContain("16385 bytes");
});

test.each([
  { user_data: "secret ".repeat(3_000) },
  { user_data: "secret ".repeat(30_000) },
  { user_data: ["secret"] },
  { user_data_base64: "#secret" },
  { user_data_sha256: "secret" },
  { user_data: "#secret", user_data_base64: "AAAA" },
  { userdata: "secret" },
])("a fault in user data never quotes it (%#)", (fields) => {
  const faults = faultsOf(launching(fields));
  expect(faults).toHaveLength(1);
  expect(JSON.stringify(faults)).not.toContain("secret");
});

test("any bytes survive being printed into a spec and parsed again", () => {
  const text = fc.string({ minLength: 1, unit: "grapheme" });
  const bytes = fc.oneof(fc.uint8Array({ minLength: 1 }), text, text.map(base64));
  fc.assert(
    fc.property(bytes, (content) => {
      const first = parsed("instance", { ...launch, user_data_base64: base64(content) });
      expect(parsed("instance", inlineUserData(first.spec, first.userData))).toEqual(first);
    }),
    { seed: 16, numRuns: 500 },
  );
  const { spec, userData } = parsed("instance", { ...launch, user_data_base64: base64(SCRIPT) });
  expect(inlineUserData(spec, userData).user_data).toBe(SCRIPT);
});
