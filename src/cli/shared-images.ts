import type { Plan } from "../api/model.ts";
import type { Spotkeeper } from "../client/client.ts";
import type { SetOptions } from "../client/collection.ts";
import type { SpecDocument } from "../files/documents.ts";
import { parseSpec } from "../spec/index.ts";

type Images = NonNullable<Plan["images"]>;

/**
 * Plans the documents of one run. The first to name an SSM parameter has it looked up, and the others wait for that
 * image. So SSM is asked once, and a parameter that moves meanwhile cannot give two fleets different images.
 */
export function plannerSharingImages(
  client: Spotkeeper,
  { set, fromSet }: SetOptions,
): (document: SpecDocument) => Promise<Plan> {
  const lookups = new Map<string, Promise<Images>>();
  return ({ kind, name, spec }) => {
    const parsed = parseSpec(kind, spec);
    const parameters = parsed.ok ? [...parsed.parameters.keys()] : [];
    const known = Promise.all(parameters.map((parameter) => lookups.get(parameter) ?? []));
    const planned = known.then((images) => client.of(kind).plan(name, spec, { set, fromSet, images: images.flat() }));
    for (const parameter of parameters.filter((each) => !lookups.has(each))) {
      const found = planned.then(({ images = [] }) => images.filter((each) => each.parameter === parameter));
      // The failure reaches whoever awaits `planned`. The others then ask for themselves, and learn their own faults.
      lookups.set(
        parameter,
        found.catch(() => []),
      );
    }
    return planned;
  };
}
