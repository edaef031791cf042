// Turns the SSM parameters that a spec names into images, so that nothing past the API ever sees a parameter.
import { isDenied, readParameter, type Ssm } from "../aws/parameters.ts";
import { distinct } from "../lib/collections.ts";
import { isImageId } from "../spec/codecs/image.ts";
import type { Change, Images, ParameterUses } from "../spec/index.ts";
import { invalidField, invalidSpec } from "./refusal.ts";

export interface ImagePorts {
  ssm: Ssm;
  region?: string;
}

type Finding = { ami: string } | { mistake: string };

/** A value that is not an image is never quoted: it may be anyone's secret. */
async function imageIn({ ssm, region = "this region" }: ImagePorts, parameter: string): Promise<Finding> {
  const mistake = (what: string): Finding => ({ mistake: `the SSM parameter ${parameter} ${what}` });
  try {
    const found = await readParameter(ssm, parameter);
    if (!found) return mistake(`does not exist in ${region}; check its name, and any version or label`);
    if (found.type === "SecureString") return mistake("is a SecureString; keep the AMI id in a plain String");
    const ami = found.value.trim();
    return isImageId(ami) ? { ami } : mistake("does not hold an AMI id; name one whose whole value is the id");
  } catch (error) {
    if (!isDenied(error)) throw error;
    return mistake("may not be read by the stack; check its name, and that it is in this account or shared with it");
  }
}

/** The image of each parameter. SSM is asked only for those that are not `pinned`. */
export async function resolveImages(ports: ImagePorts, uses: ParameterUses, pinned: Images): Promise<Images> {
  const stranger = [...pinned.keys()].find((parameter) => !uses.has(parameter));
  // A misspelt name must not leave its parameter to be looked up without a word.
  if (stranger) throw invalidField("images", `The spec does not name the SSM parameter ${stranger}.`);
  const findings = await Promise.all(
    [...uses].map(async ([parameter, paths]) => {
      const ami = pinned.get(parameter);
      return { parameter, path: paths[0] ?? "", ...(ami ? { ami } : await imageIn(ports, parameter)) };
    }),
  );
  const faults = findings.flatMap((each) => ("mistake" in each ? { path: each.path, message: each.mistake } : []));
  if (faults.length > 0) throw invalidSpec(faults);
  return new Map(findings.flatMap((each) => ("ami" in each ? [[each.parameter, each.ami]] : [])));
}

/** Says where an image in the changes comes from, since the file shows no edit for it. */
export function imageNotes(images: Images, changes: readonly Change[]): string[] {
  return [...images].flatMap(([parameter, ami]) => {
    const brought = changes.filter(({ path, to }) => to === ami && /(^|\.)ami$/.test(path));
    if (brought.length === 0) return [];
    const before = distinct(brought.flatMap(({ from }) => (typeof from === "string" ? from : [])));
    return before.length > 0
      ? `The SSM parameter ${parameter} now gives ${ami}, and ${before.join(" and ")} ${before.length > 1 ? "are" : "is"} in use.`
      : `The SSM parameter ${parameter} gives ${ami}.`;
  });
}
