import { answerTo } from "../../aws/errors.ts";
import { changeTags } from "../../aws/tags.ts";
import { countCall } from "../../core/drift/contest.ts";
import { isRepair } from "../../core/fleet/readiness.ts";
import { answered, callsOf, MAX_TRIES, sending, specAt } from "../../core/fleet/writes.ts";
import { isTooNew, isUnknownTemplate } from "../../core/templates/make.ts";
import type { Answer, Writers } from "../../model/backend.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { liveFleetWith, note, type Resource, taskFor, withFleet } from "../../model/resource.ts";
import type { TaskFor } from "../../model/task.ts";
import type { Patch } from "../../model/writes.ts";
import { mutableSettingsOf, type Settings, type Spec, same } from "../../spec/index.ts";
import { CallFailed, StepFailed, TooEarly } from "../errors.ts";
import { assigned, movedOn, resting } from "../lease.ts";
import { checkZones } from "../preflight.ts";
import type { StepResult } from "../state.ts";
import { CONTINUE, type Work } from "../step.ts";
import { makeTemplates, type TemplatePorts } from "../templates.ts";

type ModifyingPorts = TemplatePorts & { writers: Writers };

export async function modify(ports: ModifyingPorts, work: Work): Promise<StepResult> {
  const task = taskFor(work.resource, "Modify");
  const fleet = task && liveFleetWith(work.resource, task.token);
  // A retry, or a second delivery, looks first: the earlier call may have taken effect, and a modify has no token.
  if (!task || !fleet || task.sentAt !== undefined) return CONTINUE;
  if (fleet.writes.tries >= MAX_TRIES) throw notEffective(fleet);
  const { patch } = task;
  const spec = await ports.documents.specsOf(work.resource);
  if (patch.settings.includes("launch_template_config")) {
    await checkZones(ports.ec2, spec(patch.target.spec));
    await makeTemplates(ports, work, spec(patch.target.spec));
  }
  const target = specAt(patch.target, work.resource, { spec });

  let isOurs = false;
  await work.edit((resource, now) => {
    isOurs = same(taskFor(resource, "Modify"), task);
    return isOurs ? beforeSending(resource, task, target, now) : resource;
  });
  if (!isOurs) return CONTINUE;

  const { done, answer } = await send(ports, fleet, patch, target);
  const isEarly = answer.is === "refused" && isTooNew(work.resource, answer.cause, ports.now());
  // Like being throttled, that says nothing about the change.
  const counted: Answer = isEarly ? { ...answer, meaning: "throttled" } : answer;
  await work.edit((resource, now) => {
    const current = liveFleetWith(resource, task.token);
    const latest = current?.writes.latest;
    if (!current || latest?.state !== "sent" || !same(latest.patch, patch)) return resource;
    const recorded = withFleet(resource, { ...current, writes: answered(fleet.writes, patch, done, counted, now) });
    const hasRepaired = answer.is === "done" && current.role === "serving" && isRepair(resource, current, patch);
    if (answer.is !== "refused")
      return movedOn(hasRepaired ? countCall(recorded, patch, now) : recorded, "WaitForActive");
    // A refused task is unsent again, so that a retry may send it and a failure is blamed on it.
    return resting(taskFor(resource, "Modify") ? assigned(recorded, task) : recorded);
  });
  if (answer.is !== "refused") return CONTINUE;
  if (isEarly) throw new TooEarly();
  if (isUnknownTemplate(answer.cause)) throw new StepFailed({ ...answer.cause, canPass: false });
  if (answer.meaning === "busy" || answer.meaning === "not-found") return { next: "Wait", seconds: 2 };
  throw new CallFailed(answer);
}

function notEffective({ id, writes }: LiveFleet): StepFailed {
  const message = `EC2 does not show the change to ${id} after ${MAX_TRIES} calls. ${writes.lastError?.message ?? ""}`;
  return new StepFailed({ reason: "ModifyNotEffective", message: message.trim(), canPass: true, isUnknown: true });
}

function beforeSending(resource: Resource, task: TaskFor<"Modify">, target: Spec, now: number): Resource {
  const fleet = liveFleetWith(resource, task.token);
  if (!fleet) return resource;
  const marked = assigned(withFleet(resource, { ...fleet, writes: sending(fleet.writes, task.patch, now) }), {
    ...task,
    sentAt: now,
  });
  if (fleet.writes.tries > 0) return marked;
  return note(marked, "Modifying", `Changing ${fleet.id} in place: ${describe(task.patch, target)}.`);
}

/** Stops at the first call that does not go through. */
async function send(
  { ec2, writers }: ModifyingPorts,
  { id, backend }: LiveFleet,
  patch: Patch,
  target: Spec,
): Promise<{ done: Patch[]; answer: Answer }> {
  const done: Patch[] = [];
  for (const call of callsOf(patch)) {
    const settings = Object.fromEntries(call.settings.map((name) => [name, (target as Settings)[name]]));
    const answer = await (call.settings.length > 0
      ? writers(backend).modify(id, { ...call.restated, ...settings })
      : answerTo(changeTags(ec2, [id], call.tags)));
    if (answer.is !== "done") return { done, answer };
    done.push(call);
  }
  return { done, answer: { is: "done", value: undefined } };
}

function describe({ settings, tags }: Patch, target: Spec): string {
  const changed = mutableSettingsOf(target).filter(({ name }) => settings.includes(name));
  const parts = changed.map(({ name, label }) => {
    const value = (target as Settings)[name];
    return typeof value === "object" ? label : `${label} ${value}`;
  });
  return [...parts, ...(Object.keys(tags).length > 0 ? ["tags"] : [])].join(", ");
}
