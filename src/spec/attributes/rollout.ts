// How a change reaches running instances. EC2 never sees these.
import { block } from "../codecs/blocks.ts";
import { setOf } from "../codecs/collections.ts";
import { boolean, readText, text } from "../codecs/scalars.ts";
import { duration } from "../codecs/time.ts";
import { type Attributes, type Codec, table } from "../table.ts";

const MAX_UNITS = 10_000;
const MAX_ALARMS = 10;

/** Kept as text, such as `3` or `10%`, so that each amount has one spelling. */
const amount: Codec<string> = {
  shape: { type: "string", pattern: "\\d+ ?%?" },
  parse(input, path, reading): string | undefined {
    const written = typeof input === "number" ? String(input) : readText(input, path, reading);
    if (written === undefined) return undefined;
    const [, digits, percent] = /^(\d{1,9})(?:\.0+)?\s*(%?)$/.exec(written) ?? [];
    const value = Number(digits);
    if (value <= (percent ? 100 : MAX_UNITS)) return value === 0 ? "0" : `${value}${percent}`;
    return reading.fault(
      path,
      `must be whole units up to ${MAX_UNITS}, or a whole percentage up to 100%, such as 2 or 10%`,
    );
  },
};

const local = { class: "local", ec2: null } as const;

const rollout = {
  max_surge: {
    ...local,
    doc: "How far above the wanted capacity a rollout may go: units, or a percentage, rounded up.",
    codec: amount,
    default: "100%",
  },
  max_unavailable: {
    ...local,
    doc: "How far below the wanted capacity the ready units may fall: units, or a percentage, rounded down.",
    codec: amount,
    default: "0",
  },
  warmup: {
    ...local,
    doc: "How long an instance must stay healthy to count as ready.",
    codec: duration(0),
    default: "0s",
  },
  ready_timeout: {
    ...local,
    doc: "How long each batch may take to become ready, warm-up included. Unset, it is `timeouts.create`.",
    codec: duration(1),
  },
  alarms: {
    ...local,
    doc: "Names of CloudWatch alarms. One that is in `ALARM`, or does not exist, fails the rollout.",
    codec: setOf(text({ pattern: ".{1,255}", expected: "an alarm's name, of at most 255 characters" }), MAX_ALARMS),
  },
  refresh_instances: {
    ...local,
    doc: "Whether an edit of `launch_template_config` also replaces the running instances, within the same fleet. The default is true with a `launch_template`, if the fleet can be rolled in batches, and otherwise false.",
    codec: boolean,
  },
} satisfies Attributes;

export const rollingOut = {
  rollout: { ...local, doc: "How new instances take over from old ones.", codec: block(table("rollout", rollout)) },
  ecs_cluster: {
    ...local,
    doc: "An ECS cluster's name or ARN. Instances must join it to be ready, and their tasks are drained before they go.",
    codec: text({
      pattern: "(arn:aws[a-z-]*:ecs:[a-z0-9-]+:\\d{12}:cluster/)?[\\w-]{1,255}",
      expected: "an ECS cluster's name or ARN",
    }),
  },
} satisfies Attributes;
