import type { Export } from "../../src/api/model.ts";
import { type Format, toHcl } from "../../src/export/index.ts";
import { isFleetSpec, type Kind, templateConfigsOf } from "../../src/spec/index.ts";
import { scalingPoliciesOf } from "../../src/spec/scaling/policies.ts";
import { ROOT_DEVICES } from "../spec/samples.ts";
import { parsed } from "../spec/support.ts";

const RUNNING = { scaleIn: false, scaleOut: false, scheduled: false };

/** The export of a spec that runs just as it is written. */
export function exported(format: Format, input: unknown, kind: Kind = "fleet", fields: Partial<Export> = {}) {
  const { spec, userData } = parsed(kind, input);
  const autoscaling = isFleetSpec(spec) ? spec.autoscaling : undefined;
  const scaling = autoscaling && {
    min: autoscaling.min_capacity,
    max: autoscaling.max_capacity,
    suspended: RUNNING,
    actions: [],
    policies: scalingPoliciesOf(autoscaling).map((policy) => ({
      ...policy,
      alarms: policy.alarms.map((alarm) => ({ ...alarm, name: `spotkeeper/sfr-1/${policy.name}` })),
    })),
  };
  const source = {
    kind,
    name: "web",
    id: "sfr-1",
    spec,
    user_data: Object.entries(userData).map(([sha256, user_data_base64]) => ({ sha256, user_data_base64 })),
    root_devices: ROOT_DEVICES,
    templates: templateConfigsOf(spec).flatMap(({ launch_template }, config) =>
      launch_template
        ? { config, id: `lt-${config}`, name: `spotkeeper/web/${config}`, version: 3, latest_version: 3 }
        : [],
    ),
    omits_prices: false,
    scaling: scaling ?? null,
    notes: [],
    ...fields,
  };
  const result = toHcl(JSON.parse(JSON.stringify(source)), format);
  /** Without comments, and on one line. */
  const code = result.hcl.replace(/^ *#( .*)?$/gm, "").replace(/\s+/g, " ");
  return { ...result, code, lost: result.losses.map(({ path }) => path) };
}
