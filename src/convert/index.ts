import type { Conversion, ConvertOptions } from "./types.ts";

export type { Conversion, ConvertedResource, ConvertOptions } from "./types.ts";

/** Turns AWS CLI, CloudFormation and Terraform files into specs. Bad input is a problem in the result, never a throw. */
export async function convertFiles(paths: string[], options: ConvertOptions): Promise<Conversion> {
  // The parsers are loaded on first use, so that other commands do not pay for them.
  const { convert } = await import("./convert.ts");
  return convert(paths, options);
}
