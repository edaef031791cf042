import type { Plan } from "../api/model.ts";
import type { Spotkeeper } from "../client/client.ts";
import type { SetOptions } from "../client/collection.ts";
import { ApiError } from "../client/errors.ts";
import type { PlanRequest, PlanResult } from "../client/plan-many.ts";
import type { SpecDocument } from "../files/documents.ts";

type Image = NonNullable<Plan["images"]>[number];

/**
 * Plans the documents of one run. The first to name an SSM parameter has it looked up, and the others wait for that
 * image. So SSM is asked once, and a parameter that moves meanwhile cannot give two fleets different images.
 */
export async function planSharingImages(
  client: Spotkeeper,
  documents: readonly SpecDocument[],
  options: SetOptions,
): Promise<Map<SpecDocument, PlanResult>> {
  const results = new Map<SpecDocument, PlanResult>();
  /** Undefined if the plan that asked was refused. The others then ask for themselves, and learn their own faults. */
  const known = new Map<string, Image | undefined>();
  const requestOf = ({ kind, name, spec, parameters = [] }: SpecDocument): PlanRequest => ({
    kind,
    name,
    spec,
    images: parameters.flatMap((parameter) => known.get(parameter) ?? []),
  });

  for (let waiting = documents; waiting.length > 0; waiting = waiting.filter((one) => !results.has(one))) {
    const asked = new Set<string>();
    const round = waiting.filter(({ parameters = [] }) => {
      if (parameters.some((parameter) => asked.has(parameter))) return false;
      for (const parameter of parameters) if (!known.has(parameter)) asked.add(parameter);
      return true;
    });
    const answers = await client.planMany(round.map(requestOf), options);
    for (const parameter of asked) known.set(parameter, undefined);
    for (const [index, answer] of answers.entries()) {
      results.set(round[index] as SpecDocument, answer);
      for (const image of answer instanceof ApiError ? [] : (answer.images ?? [])) known.set(image.parameter, image);
    }
  }
  return results;
}
