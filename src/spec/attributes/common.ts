// Attributes that fleets and instances share, apart from the launch fields.
import { block } from "../codecs/blocks.ts";
import { setOf } from "../codecs/collections.ts";
import { boolean, oneOf } from "../codecs/scalars.ts";
import { duration, time } from "../codecs/time.ts";
import { type Attribute, type Attributes, type Codec, table } from "../table.ts";
import { rollingOut } from "./rollout.ts";

/** EC2 allows 50 tags, and three mark a fleet or request as ours. */
export const MAX_REQUEST_TAGS = 47;
export const MAX_CAPACITY = 10_000;
export const MAX_POOLS = 300;

export const interruptionBehaviour = oneOf("terminate", "stop", "hibernate");

export const validity = {
  valid_from: { doc: "When EC2 starts to launch. Unset means now.", class: "replace", codec: time, ec2: "ValidFrom" },
  valid_until: {
    doc: "When the request expires. It then has the phase `ended` and is not recreated. Unset sends no expiry.",
    class: "replace",
    codec: time,
    ec2: "ValidUntil",
  },
} satisfies Attributes;

const DEFAULT_TIMEOUTS = { create: "10m", update: "10m", delete: "15m" };
const timeout = { class: "local", codec: duration(1), ec2: null, filled: true } as const;

const timeoutsTable = table("timeouts", {
  create: {
    ...timeout,
    doc: "How long a create, or each batch of a replacement, may take.",
    default: DEFAULT_TIMEOUTS.create,
  },
  update: { ...timeout, doc: "How long an in-place update may take.", default: DEFAULT_TIMEOUTS.update },
  delete: { ...timeout, doc: "How long a deletion may take.", default: DEFAULT_TIMEOUTS.delete },
});

export const reconciliation = {
  wait_for_fulfillment: {
    doc: "Whether a create waits until the capacity is running. A replacement always waits until it is ready.",
    class: "local",
    codec: boolean,
    ec2: null,
    default: false,
    filled: true,
  },
  timeouts: {
    doc: "How long to wait for EC2 before reporting a failure.",
    class: "local",
    codec: block(timeoutsTable),
    ec2: null,
    default: DEFAULT_TIMEOUTS,
    filled: true,
  },
  drift_policy: {
    doc: "Whether a change made outside spotkeeper is put back (`heal`) or only shown (`report`).",
    class: "local",
    codec: oneOf("heal", "report"),
    ec2: null,
    default: "heal",
    filled: true,
  },
  prevent_destroy: {
    doc: "Refuses a delete or a prune. For a single instance it also refuses an edit, a rollback or a taint that replaces it.",
    class: "local",
    codec: boolean,
    ec2: null,
    default: false,
  },
  ...rollingOut,
} satisfies Attributes;

/** Whatever can change in place can be left to someone else. */
export function ignoreChanges(doc: string, among: Attributes): Attribute & { codec: Codec<string[]>; filled: true } {
  const names = Object.keys(among).filter((name) => among[name]?.class === "in-place");
  return { doc, class: "local", codec: setOf(oneOf(...names), names.length), ec2: null, default: [], filled: true };
}

/** Terraform's computed attributes and meta-arguments, which arrive when a resource or its state is pasted. */
export const terraformOnly = {
  id: "is set by EC2 and shown as status.id; remove it, and use `spotkeeper import` to adopt what is running",
  client_token: "is computed and shown as status.observed.client_token; remove it",
  spot_request_state: "is computed and shown as status.observed.spot_request_state; remove it",
  tags_all: "is computed by Terraform; put every tag, the provider's default_tags included, in tags",
  lifecycle:
    "belongs to Terraform; write ignore_changes and prevent_destroy directly in the spec. A replacement always creates first",
};
