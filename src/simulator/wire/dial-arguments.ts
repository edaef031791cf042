// What each dial takes as JSON.
import { z } from "zod";
import { isAction } from "../actions/index.ts";
import type { Action } from "../api.ts";
import { type Behaviour, DEFAULT_BEHAVIOUR, DEFAULT_TIMINGS, QUOTA_FAMILIES } from "../settings.ts";
import type { Control } from "../types.ts";

const name = z.string().min(1).max(2048);
const amount = z.number().min(0);
const whole = z.int().min(0);
/** `JSON.stringify` writes infinity as `null`. */
const limit = z.preprocess(
  (value) => (value === null || value === "Infinity" ? Infinity : value),
  amount.or(z.literal(Infinity)),
);

/** In a list, `null` is the only way to leave an argument out. */
function optional<T extends z.ZodType>(schema: T): z.ZodOptional<z.ZodType<z.output<T> | undefined>> {
  return z.preprocess((value) => value ?? undefined, schema.optional()).optional();
}

function some<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<Partial<z.output<z.ZodObject<Shape>>>> {
  return z.strictObject(shape).partial() as z.ZodType<Partial<z.output<z.ZodObject<Shape>>>>;
}

function every<Key extends string, T>(keys: Record<Key, unknown>, schema: T): Record<Key, T> {
  return Object.fromEntries(Object.keys(keys).map((key) => [key, schema])) as Record<Key, T>;
}

// A switch that is not a boolean fails to compile until it is listed here.
const SWITCHES = {
  ...every(DEFAULT_BEHAVIOUR, z.boolean()),
  omittedExcessPolicy: z.enum(["fleet", "default"]),
  malformedHistoryIdCode: z.enum(["InvalidSpotFleetRequestId.Malformed", "InvalidParameterValue"]),
  spentRequestFleet: z.enum(["cancelled", "active"]),
  unknownTemplateCode: z.enum(["fleet", "template"]),
  overQuota: z.enum(["refuse", "cancel"]),
  tokenLifetimeMs: limit,
  priceFormat: z.enum(["as-sent", "trimmed", "six-decimals"]),
  automaticTagLagMs: amount,
  beforeValidFrom: z.enum(["submitted", "active"]),
  shortageShowsAs: z.enum(["error", "pending"]),
  lowPriceShowsAs: z.enum(["error", "information"]),
  errorLingersMs: amount,
  scaleInOverlooksTerminations: z.enum(["never", "when-lowering", "always"]),
  scalingAfterCancel: z.enum(["kept", "dropped"]),
  bootingTargetState: z.enum(["initial", "unhealthy"]),
} satisfies { [Switch in keyof Behaviour]: z.ZodType<Behaviour[Switch]> };

const quotas = some({
  fleets: limit,
  poolsPerFleet: limit,
  capacityPerFleet: limit,
  totalCapacity: limit,
  templates: limit,
  versionsPerTemplate: limit,
  scalableTargets: limit,
  spotInstances: limit,
  spotVcpus: z.union([limit, z.partialRecord(z.enum(QUOTA_FAMILIES), limit)], {
    error: `expected a number of vCPUs, or one for any of ${QUOTA_FAMILIES.join(", ")}`,
  }),
});

const image = some({
  rootDeviceName: name,
  rootSizeGiB: whole,
  instanceStore: z.boolean(),
  missing: z.boolean(),
  fails: z.enum(["launch", "status-checks", "health-checks"]),
  diesAfterMs: amount,
});

const action = z.custom<Action>((value) => typeof value === "string" && isAction(value), "expected a simulated action");
const fault = some({
  action: z.union([action, z.array(action)], { error: "expected a simulated action, or a list of them" }),
  code: name,
  message: z.string(),
  status: z.int().min(400).max(599),
  when: z.enum(["before", "after"]),
  lostReply: z.boolean(),
  count: limit,
  every: z.int().min(1),
});

export type DialName = Exclude<keyof Control, "scaling">;

export const DIAL_ARGUMENTS: { [Dial in DialName]: z.ZodType<Parameters<Control[Dial]>> } = {
  setTimings: z.tuple([some(every(DEFAULT_TIMINGS, amount))]),
  setBehaviour: z.tuple([some(SWITCHES)]),
  setQuotas: z.tuple([quotas]),
  setRateLimits: z.tuple([z.boolean()]),
  setMaxPageSize: z.tuple([z.int().min(1)]),
  registerImage: z.tuple([z.string().regex(/^ami-[0-9a-f]+$/, "expected an image id, such as ami-0a1b2c3d"), image]),
  setMissing: z.tuple([
    z.enum(["key-pair", "security-group", "cluster", "target-group", "load-balancer"]),
    name,
    optional(z.boolean()),
  ]),
  setParameter: z.tuple([
    name,
    z.string().min(1).max(8192).nullable(),
    optional(some({ type: z.enum(["String", "StringList", "SecureString"]), labels: z.array(name) })),
  ]),
  setSubnetZone: z.tuple([name, name.nullable()]),
  setPrice: z.tuple([name, amount.nullable(), optional(name)]),
  setTargetHealth: z.tuple([z.enum(["initial", "healthy", "unhealthy"]).nullable(), optional(name)]),
  setContainerInstance: z.tuple([some({ keptOut: z.boolean(), standaloneTasks: whole }).nullable(), optional(name)]),
  setAlarm: z.tuple([
    name,
    z.enum(["OK", "ALARM", "INSUFFICIENT_DATA"]).nullable(),
    optional(z.enum(["MetricAlarm", "CompositeAlarm"])),
  ]),
  setLoad: z.tuple([name, amount.nullable()]),
  setMetric: z.tuple([name, name, z.number().nullable()]),
  interrupt: z.tuple([name]),
  recommendRebalance: z.tuple([name]),
  emptyPools: z.tuple([optional(some({ instanceType: name, imageId: name, zone: name }))]),
  refillPools: z.tuple([]),
  failFleets: z.tuple([
    some({ fleetId: name, instanceProfile: name, imageId: name }),
    optional(z.array(z.strictObject({ subType: name, description: z.string() }))),
  ]),
  clearFleetErrors: z.tuple([]),
  hold: z.tuple([z.enum(["submitted", "modifying", "cancelled_terminating"]), optional(name)]),
  release: z.tuple([optional(name)]),
  vanish: z.tuple([name]),
  markFailed: z.tuple([name]),
  failCancels: z.tuple([optional(name)]),
  delayRole: z.tuple([limit, optional(some({ roleArn: name, message: z.string() }))]),
  addFault: z.tuple([fault]),
  clearFaults: z.tuple([]),
  reset: z.tuple([]),
};
