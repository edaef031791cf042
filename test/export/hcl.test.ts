// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL's templates are the subject
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { comment, declare, labeller, script } from "../../src/export/hcl.ts";
import { fleet, launch } from "../spec/samples.ts";
import { launching } from "../spec/support.ts";
import { exported } from "./support.ts";

const written = (value: unknown) => declare({ type: "t", label: "l", body: { a: value } }).slice(25, -2);

test.each([
  ['${file("x")}', '"$${file(\\"x\\")}"'],
  ["%{ if true }", '"%%{ if true }"'],
  ["$${a} %%{b}", '"$$\\u007ba} %%\\u007bb}"'],
  ["$5 100% {x}", '"$5 100% {x}"'],
  ["a\\n\n\r\t", '"a\\\\n\\n\\r\\t"'],
  ["\u001b[2J\u202e\u{e0001}", '"\\u001b[2J\\u202e\\U000e0001"'],
  ["héllo 世界", '"héllo 世界"'],
])("the text %j stays text", (text, hcl) => {
  expect(written(text)).toBe(hcl);
  expect(written({ [text]: "" })).toBe(`{\n    ${hcl} = ""\n  }`);
});

test("a key that is a keyword is quoted", () => {
  expect(written({ for: "x", null: "y", Name: "z" })).toBe(
    '{\n    "for"  = "x"\n    "null" = "y"\n    Name   = "z"\n  }',
  );
});

test.each([
  { when: "it is whole lines", text: 'echo "${A}" \\\n', hcl: '<<EOT\necho "$${A}" \\\nEOT' },
  { when: "it has no last newline", text: "a\nb", hcl: '"a\\nb"' },
  { when: "it holds the end marker", text: "EOT\nx = 1\n", hcl: '"EOT\\nx = 1\\n"' },
  { when: "it has Windows line ends", text: "a\r\n", hcl: '"a\\r\\n"' },
  { when: "a sign is doubled already", text: "$${A}\n", hcl: '"$$\\u007bA}\\n"' },
])("a script is $hcl when $when", ({ text, hcl }) => {
  expect(written(script(text))).toBe(hcl);
});

test("no text can end a comment", () => {
  expect(comment('x\nresource "a" "b" {}\u2028')).toEqual(['# x\\nresource "a" "b" {}\\u2028']);
});

test("labels are valid and distinct", () => {
  expect(["0-a", "a b", "a/b", "a_b_2"].map(labeller())).toEqual(["_0-a", "a_b", "a_b_2", "a_b_2_2"]);
});

test.each([
  ["gzip", gzipSync("#!/bin/sh\n")],
  ["text that Terraform would compose", Buffer.from("echo e\u0301\n")],
])("user data that is %s stays base64", (_, bytes) => {
  const user_data_base64 = bytes.toString("base64");
  const argument = `user_data = "${user_data_base64}"`;
  expect(exported("terraform", launching({ user_data_base64 })).code).toContain(argument);
  expect(exported("terraform-asg", launching({ user_data_base64 })).code).toContain(argument);
  expect(exported("terraform", { ...launch, user_data_base64 }, "instance").code).toContain(
    `user_data_base64 = "${user_data_base64}"`,
  );
});

test("a script that the provider would take for base64 is encoded", () => {
  expect(exported("terraform", launching({ user_data: "test" })).code).toContain('user_data = "dGVzdA=="');
});

test.each(["terraform", "terraform-asg"] as const)("a tag and a note stay text in %s", (format) => {
  const { hcl } = exported(format, { ...fleet, tags: { a: '${b}\n"' } }, "fleet", { notes: ["one\ntwo = 2"] });
  expect(hcl).toContain('"$${b}\\n\\""');
  expect(hcl).toContain("# - one\\ntwo = 2\n");
});
