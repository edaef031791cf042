// Makes the template versions that a spec needs, just before EC2 is first given that spec.
import type { Ec2 } from "../aws/ec2.ts";
import { answerTo } from "../aws/errors.ts";
import { createTemplate, createVersion } from "../aws/templates.ts";
import { loseTemplate } from "../core/templates/loss.ts";
import { isNew, isUnknownTemplate, type Making, made, making, nextToMake, notMade } from "../core/templates/make.ts";
import { withTemplate } from "../model/resource.ts";
import { resourceTags } from "../model/tags.ts";
import { type OwnedTemplate, type Spec, toTemplateData } from "../spec/index.ts";
import type { Ports } from "../store/ports.ts";
import { CallFailed, TooEarly } from "./errors.ts";
import { rootDevicesOf } from "./preflight.ts";
import type { Work } from "./step.ts";

/** `ec2Once` does not retry by itself, so a refusal from it means that nothing was made. */
export type TemplatePorts = Ports & { ec2: Ec2; ec2Once: Ec2 };

export async function makeTemplates(ports: TemplatePorts, work: Work, spec: Spec): Promise<void> {
  for (let next = nextToMake(work.resource, spec); next; next = nextToMake(work.resource, spec)) {
    await makeVersion(ports, work, spec, next);
  }
}

async function makeVersion(ports: TemplatePorts, work: Work, spec: Spec, template: OwnedTemplate): Promise<void> {
  const [rootDevices, scripts] = await Promise.all([
    rootDevicesOf(ports.ec2, [template]),
    ports.documents.allUserData(work.resource, [template.user_data_sha256 ?? []].flat()),
  ]);
  const data = toTemplateData(template, { rootDevices, userData: (hash) => scripts[hash] ?? "" });

  const token = ports.randomId();
  let call: Making | undefined;
  await work.edit((resource, now) => {
    const isDue = resource.lease?.task && !resource.paused && nextToMake(resource, spec) === template;
    call = isDue ? making(resource, spec, template, token, now) : undefined;
    return call ? withTemplate(resource, call.sent) : resource;
  });
  // A user's command has withdrawn the task, or a second delivery of this step has done the work.
  if (!call) throw new TooEarly(1);
  await send(ports, work, call, data);
}

async function send(
  { ec2Once: ec2, now }: TemplatePorts,
  work: Work,
  call: Making,
  data: ReturnType<typeof toTemplateData>,
): Promise<void> {
  const { name, id, pending } = call.sent;
  const version = { name, ...pending, data };
  const answer = await answerTo(
    id ? createVersion(ec2, version) : createTemplate(ec2, version, resourceTags(work.resource)),
    [data.UserData ?? ""],
  );
  if (answer.is === "unknown") throw new CallFailed(answer);
  if (answer.is === "done") {
    await work.edit((resource, at) => made(resource, call, answer.value.id, answer.value.number, at));
    return;
  }
  const isUnknown = isUnknownTemplate(answer.cause);
  const isLost = isUnknown && id !== undefined && call.before !== undefined && !isNew(call.before, now());
  await work.edit((resource) => (isLost ? loseTemplate(notMade(resource, call), name) : notMade(resource, call)));
  if (!isLost) throw isUnknown ? new TooEarly() : new CallFailed(answer);
}
