import { parseSpec } from "../../spec/index.ts";
import { note } from "../../store/draft.ts";
import type { Ports } from "../../workflow/ports.ts";
import { goTo, StepFailed, type StepResult, type Work } from "../step.ts";

/** The API has checked the spec already, but a rollback or an upgrade can put an old spec before newer rules. */
export async function validate(ports: Ports, work: Work): Promise<StepResult> {
  const { kind, desired, validatedGeneration, serving, deleting } = work.record;
  if (validatedGeneration >= desired.generation || deleting) return { next: "Decide" };

  const spec = (await ports.documents.specsOf(work.record))(desired.spec);
  const parsed = parseSpec(kind, spec);
  if (!parsed.ok && serving?.spec !== desired.spec) {
    const message = parsed.faults.map((fault) => `${fault.path}: ${fault.message}`).join(" ");
    throw new StepFailed(
      { reason: "InvalidSpec", message: message.slice(0, 1000), canPass: false },
      desired.generation,
    );
  }
  await work.edit((draft) => {
    goTo(draft, "Decide");
    if (draft.record.validatedGeneration >= desired.generation) return;
    draft.record.validatedGeneration = desired.generation;
    note(draft, "Validated", `Generation ${desired.generation} is valid.`);
  });
  return { next: "Decide" };
}
