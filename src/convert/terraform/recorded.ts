import { type Draft, type Job, noteAt, skip } from "../draft.ts";
import type { RecordedRequest } from "../scaling/recorded.ts";
import { get, isEmpty, itemsOf, membersOf, type Tree, textOf } from "../tree.ts";
import type { Note, Problem } from "../types.ts";
import { secretNote } from "../vars.ts";
import { draftFromTerraform } from "./resource.ts";
import { isZero } from "./unset.ts";
import { restoreUserData, type ScriptFinder } from "./user-data-hash.ts";

/** A resource as a state or a plan holds it. */
export interface Recorded {
  kind: Draft["kind"];
  address: string;
  attributes: Tree;
  problems: Problem[];
  /** Terraform hides one of its values when it prints it. */
  sensitive: boolean;
}

/** What AWS reports about a request or its instance, as opposed to what was asked for. */
export const OUTPUTS: ReadonlySet<string> = new Set(
  `id arn client_token spot_request_state spot_bid_status spot_instance_id instance_state instance_lifecycle outpost_arn
  password_data primary_network_interface_id network_interface_id private_dns public_dns public_ip
  spot_instance_request_id`.split(/\s+/),
);

/** The provider fills these in from the running instance, so state cannot say whether anyone chose them. */
const READ_BACK = ["private_ip", "ipv6_addresses", "ipv6_address_count", "primary_network_interface"];
/** The same, but a plan has these only if someone chose them. */
const DESCRIBED =
  `capacity_reservation_specification cpu_core_count cpu_options cpu_threads_per_core credit_specification
  enclave_options instance_initiated_shutdown_behavior maintenance_options private_dns_name_options`.split(/\s+/);
/** False is not what leaving these out means. */
const KEPT_WHEN_FALSE = ["associate_public_ip_address", "source_dest_check"];
const PROVISIONED_IOPS = new Set(["io1", "io2", "gp3"]);

/** Gives the request that it drafted, if it did. */
export function readRecorded(
  { kind, address, attributes, problems, sensitive }: Recorded,
  find: ScriptFinder,
  job: Job,
): RecordedRequest[] {
  const fields = membersOf(attributes);
  // An aws_instance is known by its instance's id, and has its request's beside it.
  const [own, request] = [fields.get("id"), fields.get("spot_instance_request_id")];
  if (own && request && !isEmpty(request)) fields.set("spot_instance_id", own).set("id", request);
  const [id, state = ""] = [textOf(fields.get("id")), textOf(fields.get("spot_request_state"))];
  if (/^(cancelled|closed|failed)/.test(state)) {
    skip(job, attributes, `${address}: it is ${state}.`);
    return [];
  }
  const ids = id ? [id, textOf(fields.get("spot_instance_id")) || id] : [];
  const notes: Note[] = sensitive ? [secretNote(attributes, `Terraform marks a value of ${address} as sensitive`)] : [];
  if (id) {
    notes.push(
      noteAt(
        attributes,
        `${address} already runs as ${id}. Applying this spec starts a second one; "spotkeeper import NAME ${id}" adopts the first.`,
      ),
    );
    if (!isEmpty(fields.get("launch_specification"))) {
      notes.push(
        noteAt(
          attributes,
          "State can lack placement_group, placement_tenancy and, with a public IP, the security groups. Check them against the .tf files.",
        ),
      );
    }
  }
  const unrestored = restoreUserData(attributes, address, find, job.vars);
  for (const key of OUTPUTS) fields.delete(key);
  // Migrating a fleet from schema version 0 to 1 left this at the top level, where it means nothing.
  if (kind === "fleet") fields.delete("associate_public_ip_address");
  else notes.push(...removeReadBack(attributes, Boolean(id)));
  const draft = draftFromTerraform({
    kind,
    name: nameOf(address),
    attributes,
    problems: [...problems, ...unrestored],
    notes,
    written: false,
  });
  job.drafts.push(draft);
  return [{ address, ids, draft }];
}

function removeReadBack(attributes: Tree, isRunning: boolean): Note[] {
  const fields = membersOf(attributes);
  const address = textOf(fields.get("private_ip"));
  for (const key of READ_BACK) fields.delete(key);
  // Group names are read back beside the ids.
  if (!isEmpty(fields.get("vpc_security_group_ids"))) fields.delete("security_groups");
  for (const disk of ["root_block_device", "ebs_block_device"].flatMap((key) => itemsOf(fields.get(key)))) {
    membersOf(disk).delete("volume_id");
    membersOf(disk).delete("tags_all");
    // EC2 reports a baseline for every volume type, but refuses to be given one.
    const type = textOf(get(disk, "volume_type"));
    if (type && !PROVISIONED_IOPS.has(type)) membersOf(disk).delete("iops");
  }
  for (const root of itemsOf(fields.get("root_block_device"))) membersOf(root).delete("device_name");
  for (const [key, field] of fields) if (isZero(field) && !KEPT_WHEN_FALSE.includes(key)) fields.delete(key);
  const described = DESCRIBED.filter((key) => isRunning && fields.delete(key));
  const messages = [
    address && `The instance's private address ${address} is left out: a replacement gets its own.`,
    described.length > 0 &&
      `Left out: ${described.join(", ")}. State holds these whether or not anyone chose them, and a spec has no such fields. Check the .tf files.`,
  ];
  return messages.flatMap((message) => (message ? [noteAt(attributes, message)] : []));
}

/** `module.render.aws_spot_fleet_request.gpu["a"]` is `render-gpu-a`. */
function nameOf(address: string): string {
  return address
    .replace(/(^|\.)(module|aws_instance|aws_spot_(fleet|instance)_request)\./g, "-")
    .replace(/[.[\]"-]+/g, "-");
}
