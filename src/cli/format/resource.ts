import { capacityFacts, overrideText, shortTime, sourceText } from "../../api/capacity-text.ts";
import type { Instance, InstanceTotals, Observed, Resource, ResourceEvent } from "../../api/model.ts";
import { keyOf } from "../../client/waiting.ts";
import { distinct } from "../../lib/collections.ts";
import { isFields, same } from "../../spec/values.ts";
import { type Line, type Span, styled } from "../terminal.ts";
import { causeLines, verdictSpan } from "./causes.ts";
import { rolloutLines, rolloutTitle } from "./rollout.ts";
import { omittedLines } from "./stack.ts";
import { heading, hourly, pairs, table } from "./text.ts";

const MAX_INSTANCES_SHOWN = 50;

/** A fleet's own target may have drifted, or include cover, and during a rollout it is only a share. */
export function capacityOf({ status: { observed, rollout, capacity } }: Resource): string {
  if (rollout && rollout.wanted > 0) return `${rollout.ready}/${rollout.wanted}`;
  if (capacity) return `${(rollout ? null : capacity.ready) ?? capacity.running}/${capacity.wanted}`;
  return observed ? `${observed.fulfilled_capacity}/${observed.target_capacity}` : "-";
}

export function fateOfInstances({ status }: Resource): string {
  return status.terminates_instances_on_delete
    ? "terminates its instances"
    : "leaves its instances running and billing";
}

export function failureOfResource({ status }: Resource): string {
  if (!status.failure) return status.conditions.find(({ type }) => type === "Ready")?.message ?? "no reason was given";
  const { reason, message, retry_at } = status.failure;
  return `${reason}: ${message}${retry_at ? ` (it is tried again at ${retry_at})` : ""}`;
}

function section(title: string, lines: readonly Line[]): Line[] {
  return lines.length === 0 ? [] : ["", heading(title), ...lines];
}

function instanceLines(instances: readonly Instance[] = []): Line[] {
  const rows = instances
    .slice(0, MAX_INSTANCES_SHOWN)
    .map((each) => [
      each.id,
      each.instance_type,
      each.availability_zone ?? "-",
      each.lifecycle,
      each.state,
      each.private_ip ?? "-",
      each.public_ip ?? "",
    ]);
  const more = instances.length - rows.length;
  return [...table(rows, "  "), ...(more > 0 ? [`  ... and ${more} more; --json lists them.`] : [])];
}

function brief(value: unknown): string {
  if (Array.isArray(value)) return value.map(brief).join(value.some(isFields) ? "; " : ", ");
  if (!isFields(value)) return `${value}`;
  return Object.entries(value)
    .map(([key, inner]) => `${key}=${isFields(inner) ? `{${brief(inner)}}` : brief(inner)}`)
    .join(" ");
}

/** Launch specifications mostly repeat each other, so what they share is shown once. */
function launchLines(observed: Observed | null): Line[] {
  const launches = [observed?.launch_specification ?? observed?.launch_template_config].flat().filter(isFields);
  const isShared = ([key, value]: [string, unknown]): boolean => launches.every((each) => same(each[key], value));
  const shared = Object.entries(launches[0] ?? {}).filter(isShared);
  const own =
    launches.length > 1 ? launches.map((each) => Object.entries(each).filter((entry) => !isShared(entry))) : [];
  return [
    ...table(
      shared.map(([key, value]) => [styled("dim", key), brief(value)]),
      "  ",
    ),
    ...own.map((entries) => `  - ${brief(Object.fromEntries(entries))}`),
  ];
}

function instancesText({ billed, kept, stopped }: InstanceTotals): string {
  const left = kept > 0 ? ` (${kept} of them left running by replaced fleets)` : "";
  return `${billed} billed${left}${stopped > 0 ? `, ${stopped} stopped` : ""}`;
}

function facts(resource: Resource): Span[][] {
  const { generation, status } = resource;
  const { observed, cost, capacity } = status;
  const source = capacity && resource.kind === "fleet" ? `, ${sourceText(capacity.source)}` : "";
  const rows: [string, string | false | null | undefined][] = [
    ["id", status.id],
    ["set", resource.set],
    [
      "generation",
      `${generation}${generation === status.observed_generation ? "" : ` (${status.observed_generation} observed)`}`,
    ],
    ["step", status.step],
    [
      "waiting",
      status.waiting &&
        `for ${status.waiting.for}: ${status.waiting.message}${status.waiting.until ? ` (until ${shortTime(status.waiting.until)})` : ""}`,
    ],
    [
      "last read",
      status.observed_at && `${shortTime(status.observed_at)}${status.stale ? ", which is too long ago" : ""}`,
    ],
    ["failure", status.failure && failureOfResource(resource)],
    ["EC2 state", observed && [observed.spot_request_state, observed.activity_status].filter(Boolean).join(", ")],
    ["capacity", (capacity ?? observed) && `${capacityOf(resource)}${source}`],
    ...(capacity ? capacityFacts(capacity) : []).map(({ label, text }): [string, string] => [label, text]),
    ["On-Demand", observed?.on_demand_fulfilled_capacity ? `${observed.on_demand_fulfilled_capacity}` : null],
    ["surplus", observed?.surplus_capacity ? `${observed.surplus_capacity}` : null],
    ["instances", status.instances && instancesText(status.instances)],
    ["cost", cost && `${hourly(cost)}${cost.note ? ` (${cost.note})` : ""}`],
    ["tags", observed?.tags_all && pairs(observed.tags_all)],
    ["delete", resource.spec.prevent_destroy ? "is refused, by prevent_destroy" : fateOfInstances(resource)],
  ];
  return rows.flatMap(([label, value]) => (value ? [[styled("dim", label), value]] : []));
}

function differenceLines({ differences = [] }: Resource["status"]): Line[] {
  const show = (value: unknown): string => (value === null ? "unset" : brief(value).slice(0, 60));
  const rows = differences.map(({ path, observed, desired, remark }) => [
    path,
    `${show(observed)} (wanted: ${show(desired)})`,
    remark,
  ]);
  return table(rows, "  ");
}

/** A section for each fleet once there is more than one. */
function instanceSections({ fleets, kept, observed }: Resource["status"]): Line[] {
  const others = fleets.filter(({ role }) => role !== "serving");
  return [
    ...section("Instances", instanceLines(observed?.instances)),
    ...others.flatMap(({ id, role, instances }) => section(`Instances of ${id} (${role})`, instanceLines(instances))),
    ...section(
      "Left running by replaced fleets",
      instanceLines(observed?.kept_instances ?? kept?.flatMap((one) => one.instances ?? [])),
    ),
  ];
}

export function resourceLines(resource: Resource): Line[] {
  const { status } = resource;
  const { cause, label = status.phase } = status.verdict ?? {};
  const conditions = status.conditions.map((each) => [each.type, each.status, each.reason, each.message]);
  const fleets = status.fleets.map((each) => [each.role, each.id, each.state, `${each.fulfilled}/${each.target}`]);
  return [
    [
      styled("bold", keyOf(resource)),
      ": ",
      label === status.phase ? "" : `${status.phase}, `,
      verdictSpan(resource),
      status.paused && label !== "paused" ? ", paused" : "",
    ],
    ...(cause ? [...causeLines(cause), ""] : []),
    ...table(facts(resource), "  "),
    ...(status.rollout ? section(rolloutTitle(status.rollout), rolloutLines(status.rollout)) : []),
    ...section("Differences", differenceLines(status)),
    ...section("Conditions", table(conditions, "  ")),
    ...section("Fleets", status.fleets.some(({ role }) => role !== "serving") ? table(fleets, "  ") : []),
    ...section("Launch settings, as EC2 describes them", launchLines(status.observed)),
    ...instanceSections(status),
    ...omittedLines(resource.omitted),
  ];
}

function flagsOf({ status }: Resource): string {
  const raised = status.conditions
    .filter(({ type, status }) => status === "True" && ["Drifted", "Contested", "OnDemandFallback"].includes(type))
    .map(({ type }) => type);
  const rolling = status.rollout ? [status.rollout.going_back ? "GoingBack" : rolloutTitle(status.rollout)] : [];
  const cause = status.verdict?.cause?.reason;
  const flags = [...(status.paused ? ["Paused"] : []), ...rolling, ...scalingFlags(status), ...raised];
  return distinct([cause, ...flags]).join(",");
}

function scalingFlags({ capacity, conditions }: Resource["status"]): string[] {
  const { status, reason } = conditions.find(({ type }) => type === "Autoscaling") ?? {};
  const scaler = status === "True" ? ["Autoscaling"] : status && reason !== "Overridden" ? ["NotAutoscaling"] : [];
  return [...(capacity?.override ? ["Override"] : []), ...scaler];
}

export function listLines(resources: readonly Resource[]): Line[] {
  const overrides = resources.map(({ status }) => status.capacity?.override && overrideText(status.capacity.override));
  const optional = overrides.some(Boolean) ? ["OVERRIDE"] : [];
  const hasSets = resources.some(({ set }) => set !== undefined);
  return table([
    heading("NAME", "KIND", ...(hasSets ? ["SET"] : []), "PHASE", "CAPACITY", "GENERATION", "ID", "FLAGS", ...optional),
    ...resources.map((each, index) => [
      each.name,
      each.kind,
      ...(hasSets ? [each.set ?? "-"] : []),
      verdictSpan(each),
      capacityOf(each),
      `${each.generation}`,
      each.status.id ?? "-",
      flagsOf(each),
      overrides[index] ?? "",
    ]),
  ]);
}

export function reasonSpan({ level, reason }: ResourceEvent): Span {
  return level === "warning" ? styled("yellow", reason) : reason;
}
