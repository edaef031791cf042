// An AMI's id, or the SSM parameter that holds one.
import type { Codec } from "../table.ts";
import { idFormat, text } from "./scalars.ts";

const PREFIX = "resolve:ssm:";
const MAX_PARAMETERS = 10;
const ID = idFormat("ami", "an AMI");
/** A name, or the ARN of a shared parameter, and then perhaps a version or a label. */
const PARAMETER = String.raw`(arn:aws[a-z-]*:ssm:[a-z0-9-]+:\d{0,12}:parameter)?[\w./-]+(:[\w.-]+)?`;

const written = text({
  pattern: `${ID.pattern}|${PREFIX}${PARAMETER}`,
  expected: `${ID.expected}, or ${PREFIX}/path for the one in an SSM parameter`,
});

export function isImageId(value: string): boolean {
  return /^ami-[\w-]{1,64}$/.test(value);
}

/** A parameter becomes the image that the reading has for it. Without one it stays, and the spec must not be stored. */
export const image: Codec<string> = {
  shape: written.shape,
  parse(input, path, reading): string | undefined {
    const value = written.parse(input, path, reading);
    if (!reading.strict || !value?.startsWith(PREFIX)) return value;
    const parameter = value.slice(PREFIX.length);
    const paths = reading.parameters.get(parameter) ?? [];
    if (paths.length === 0 && reading.parameters.size === MAX_PARAMETERS) {
      return reading.fault(path, `a spec can name at most ${MAX_PARAMETERS} SSM parameters`);
    }
    paths.push(path);
    reading.parameters.set(parameter, paths);
    return reading.images.get(parameter) ?? value;
  },
};
