import { isFields } from "../spec/values.ts";

/** Whether a file of values is what `terraform output -json` prints. Each value is then under its name's `value`. */
export function isTerraformOutput(data: unknown): data is Record<string, { value: unknown }> {
  const outputs = isFields(data) ? Object.values(data) : [];
  const isOutput = (each: unknown): boolean => isFields(each) && "value" in each && typeof each.sensitive === "boolean";
  return outputs.length > 0 && outputs.every(isOutput);
}
