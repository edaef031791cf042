import type { Scalar } from "yaml";

const TERRAFORM_CALL = /^(\$\{\s*)?(file|filebase64|templatefile|base64encode|base64gzip)\(.*\)(\s*\})?$/s;
/** A first line such as `#!/bin/sh` with the next directly under it. Writers of YAML wrap only longer lines. */
const HEADER_THEN_LINE = /^(?:>[^\n]*\n\s*|["'])(#[^\n\\]{1,40})\n[ \t]*\S/;
const BLOCK_THEN_COMMENT = /^[|>][^\n]*\n\s*#[^\s#]/;
const LOOK_AHEAD = 400;

/** Ways to write `user_data` that are valid YAML, yet give instances something other than the script. */
export function scriptSlip({ value, range, commentBefore }: Scalar, text: string): string | undefined {
  if (typeof value !== "string" || !range) return undefined;
  const written = text.slice(range[0], range[0] + LOOK_AHEAD);
  if (/^(!|cloud-config)/.test(commentBefore ?? "")) {
    return "the script's first line is read as a comment; write `user_data: |` above it";
  }
  if (value.trim() === "" && BLOCK_THEN_COMMENT.test(written)) {
    return "is empty, since the lines under it are read as comments; indent them further than `user_data`";
  }
  const header = HEADER_THEN_LINE.exec(written)?.[1]?.trimEnd();
  if (header && value.startsWith(`${header} `) && value.split("\n", 1)[0]?.trimEnd() !== header) {
    return "YAML joins these lines into one, which breaks the script; write them under `user_data: |`";
  }
  if (TERRAFORM_CALL.test(value.trim())) {
    return "Terraform's functions are not evaluated here; name the script with user_data_file, or write it out";
  }
  return undefined;
}
