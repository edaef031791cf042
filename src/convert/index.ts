import type { Conversion, ConvertOptions } from "./types.ts";

export type { Conversion, ConvertedResource, ConvertOptions, Note, Problem } from "./types.ts";

export async function convertFiles(paths: string[], _options: ConvertOptions): Promise<Conversion> {
  return {
    resources: [],
    problems: paths.map((file) => ({ file, line: 1, message: "No reader knows this format." })),
    notes: [],
  };
}
