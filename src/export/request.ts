// The running fleet or single request, as the resource that imports it.
import {
  type FleetSpec,
  type InstanceSpec,
  isFleetSpec,
  type LaunchSpecification,
  launchesOf,
  ownedTemplatesOf,
  poolsOf,
  TABLES,
} from "../spec/index.ts";
import { isBlank } from "../spec/values.ts";
import { fateOf, TO_TERRAFORM } from "./fates.ts";
import { bodyOf, eachBlock } from "./fields.ts";
import { asText, Block, type Body, block, type Declaration, Expression, script } from "./hcl.ts";
import { lifecycle } from "./lifecycle.ts";
import { requestTemplates } from "./request-templates.ts";
import { type Loss, type Rendered, type Source, userDataOf } from "./source.ts";

const THEIRS = "someone else sets it.";
const MISREAD =
  "the provider may read it back in another form, and would then replace what runs. An edit of it does nothing until you take it off this list.";
const STATE_ONLY =
  "EC2 does not have it, so an import cannot read it. It counts from the first apply after you take it off this list.";
const UNREAD = "an import cannot read most of these back, and any difference would replace the instance.";
const NONE = new Expression("[]");

export function requestOf(source: Source, label: string): Rendered & { request: Declaration } {
  const { kind, spec, id } = source;
  const { ignore_changes, prevent_destroy, autoscaling, schedules, ...body } = bodyOf(
    TABLES[kind],
    spec,
    (path) => fateOf(TO_TERRAFORM, path) === true,
  );
  const templates = requestTemplates(source, label);
  const request = {
    type: isFleetSpec(spec) ? "aws_spot_fleet_request" : "aws_spot_instance_request",
    label,
    importId: id,
    body: isFleetSpec(spec) ? fleetBody(source, spec, body, templates.references) : instanceBody(source, spec, body),
  };
  return {
    request,
    declarations: [...templates.declarations, request],
    losses: lossesOf(spec),
    notes: [...notesOn(source), ...templates.notes],
  };
}

function notesOn({ spec, name, omits_prices }: Source): string[] {
  if (!isFleetSpec(spec))
    return ["Terraform is told to ignore every edit of it. To launch an edit, apply with -replace."];
  const misread = misreadIn(spec);
  const terminates = spec.terminate_instances_on_delete;
  return [
    omits_prices &&
      `Do not release it yet: the AWS provider (6.46) crashes on importing this fleet, whose request leaves out a SpotPrice. \`spotkeeper taint ${name}\` replaces it with one that the provider can read. Then export it again.`,
    misread.length > 0 &&
      `Terraform is told to ignore ${misread.join(", ")}, or the import could replace what runs. So it will also miss your edits there.`,
    terminates !== Boolean(spec.terminate_instances_with_expiration) &&
      `Take terminate_instances_on_delete out of ignore_changes and apply once more after the import. EC2 refuses that empty change, but Terraform stores the value. Until then, a destroy or a replacement ${terminates ? "leaves the instances running and billed" : "terminates the instances"}.`,
  ].filter((note) => typeof note === "string");
}

/** The arguments that an import may read back otherwise than they are written. */
function misreadIn(spec: FleetSpec): string[] {
  const hasPoolPrices = poolsOf(spec).some(({ spot_price }) => spot_price !== undefined);
  const hasRequirements = poolsOf(spec).some((pool) => "instance_requirements" in pool);
  return [
    spec.spot_price && "spot_price",
    spec.on_demand_max_total_price && "on_demand_max_total_price",
    spec.launch_specification && (hasPoolPrices || launchesOf(spec).some(isMisread)) && "launch_specification",
    spec.launch_template_config && (hasPoolPrices || hasRequirements) && "launch_template_config",
  ].filter((name) => typeof name === "string");
}

function fleetBody(source: Source, spec: FleetSpec, body: Body, references: ReadonlyMap<number, Block>): Body {
  const isScaled = source.scaling !== null || spec.schedules !== undefined;
  const ignored = {
    [THEIRS]: [...spec.ignore_changes, isScaled && "target_capacity"],
    [MISREAD]: misreadIn(spec),
    [STATE_ONLY]: ["terminate_instances_on_delete", "wait_for_fulfillment"],
  };
  return {
    ...body,
    // Left out, these count as unknown after an import, which replaces the fleet.
    load_balancers: spec.load_balancers ?? NONE,
    target_group_arns: spec.target_group_arns ?? NONE,
    // The provider's default is the opposite of ours.
    terminate_instances_on_delete: spec.terminate_instances_on_delete,
    launch_specification: eachBlock(body.launch_specification, ({ user_data_sha256, volume_tags, ...launch }) => {
      const base64 = userDataOf(source, user_data_sha256);
      const text = base64 && plainScript(base64);
      return { ...launch, user_data: text ? script(text) : base64 };
    }),
    launch_template_config: eachBlock(body.launch_template_config, (config, index) => ({
      launch_template_specification: references.get(index) ?? config.launch_template_specification,
      overrides: config.overrides,
    })),
    lifecycle: lifecycle(ignored, { create_before_destroy: true, prevent_destroy: spec.prevent_destroy }),
  };
}

function instanceBody(source: Source, spec: InstanceSpec, body: Body): Body {
  const { user_data_sha256, placement_tenancy, iam_instance_profile_arn, timeouts, ...rest } = body;
  const base64 = userDataOf(source, user_data_sha256);
  const text = base64 && plainScript(base64);
  const { create, delete: remove } = spec.timeouts;
  const settings = { create_before_destroy: true, prevent_destroy: spec.prevent_destroy };
  return {
    ...rest,
    tenancy: placement_tenancy,
    iam_instance_profile: spec.iam_instance_profile ?? spec.iam_instance_profile_arn?.split("/").at(-1),
    ...(text ? { user_data: script(text) } : { user_data_base64: base64 }),
    timeouts: timeouts && block({ create, delete: remove }),
    lifecycle: new Block({ ...settings, ignore_changes: new Expression("all") }, [`all: ${UNREAD}`]),
  };
}

/** The provider takes `user_data` that is valid base64 to be encoded already. */
function plainScript(base64: string): string | undefined {
  const text = asText(base64);
  return text && /[^A-Za-z0-9+/=\r\n]/.test(text) ? text : undefined;
}

/** The provider reads no placement back, and EC2 does not show the groups beside a public address. */
function isMisread(launch: LaunchSpecification): boolean {
  const hidesGroups = launch.associate_public_ip_address && launch.vpc_security_group_ids;
  return Boolean(hidesGroups || launch.placement_group || launch.placement_tenancy);
}

function lossesOf(spec: FleetSpec | InstanceSpec): Loss[] {
  const volumeTags = launchesOf(spec).some(({ volume_tags }) => volume_tags) && {
    path: isFleetSpec(spec) ? "launch_specification[].volume_tags" : "volume_tags",
    reason: "The provider does not tag a Spot request's new volumes.",
  };
  const templateVolumeTags = ownedTemplatesOf(spec).some(({ volume_tags }) => volume_tags) && {
    path: "launch_template_config[].launch_template.volume_tags",
    reason: "They stay in the template, but a fleet passes them on only to On-Demand instances.",
  };
  return [volumeTags, templateVolumeTags, ...(isFleetSpec(spec) ? [] : instanceLosses(spec))].filter(
    (loss) => typeof loss === "object",
  );
}

function instanceLosses(spec: InstanceSpec): (Loss | false)[] {
  const afterLaunch = (["tags", "metadata_options", "source_dest_check"] as const).filter(
    (name) => !isBlank(spec[name]),
  );
  return [
    ...afterLaunch.map((path) => ({
      path,
      reason: "This instance keeps them. The provider does not set them on one that is launched later.",
    })),
    spec.ignore_changes.length > 0 && { path: "ignore_changes", reason: "Every field is ignored." },
    spec.timeouts.update !== "10m" && { path: "timeouts.update", reason: "The provider has none." },
  ];
}
