// Which disks go with the instances that a change terminates.
import type { Volume } from "../../aws/lookups.ts";
import { distinct, groupBy } from "../../lib/collections.ts";
import type { InstanceFacts } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { blueprintsOf, isFleetSpec, own, type RootDevices, type Spec } from "../../spec/index.ts";
import type { Facts } from "./facts.ts";

export interface LostVolume {
  kind: "root" | "ebs" | "instance-store";
  device: string | null;
  /** The largest, where instances differ. */
  size_gib: number | null;
  /** Only when a single instance goes. */
  id: string | null;
}

export interface Doomed {
  count: number;
  /** As many of them as are stored. */
  instances: readonly InstanceFacts[];
  /** What they were launched from. */
  spec: Spec;
  rootDevices: RootDevices;
}

export interface DataLoss {
  volumes: LostVolume[];
  notes: string[];
  warnings: Reason[];
}

type Known = Partial<Pick<Facts, "volumes" | "images" | "types">>;
type Disk = LostVolume & { isDeleted: boolean };

/** Where AWS's own images have their root volume. A template's image is not known to the record. */
const USUAL_ROOTS = ["/dev/xvda", "/dev/sda1"];

/** Without `known` it goes by the spec alone. */
export function dataLossOf(doomed: Doomed, known: Known = {}): DataLoss {
  const { count, spec } = doomed;
  if (count === 0) return { volumes: [], notes: [], warnings: [] };
  const ebs = known.volumes?.length ? attached(doomed, known.volumes) : declared(doomed, known);
  const disks = [...ebs, ...instanceStore(doomed, known)];
  const [lost, kept] = [onePerDevice(disks, true), onePerDevice(disks, false)];

  const who = count === 1 ? "the old instance deletes its" : `${count} old instances deletes each one's`;
  const loss = `Terminating ${who} ${listOf(lost)}. The data there is lost: nothing is copied.`;
  const stays = `Not deleted: the ${listOf(kept)}${count > 1 ? " of each" : ""}. Such a volume is left unattached, and is still billed.`;
  // A fleet's root volumes go with every Spot interruption, so nobody keeps data there.
  const isRoutine = isFleetSpec(spec) && spec.instance_interruption_behaviour === "terminate";
  const isGrave = lost.some(({ kind }) => kind !== "root" || !isRoutine);
  return {
    volumes: lost,
    notes: [...(lost.length > 0 && !isGrave ? [loss] : []), ...(kept.length > 0 ? [stays] : [])],
    warnings: isGrave ? [{ reason: "DataLoss", message: loss }] : [],
  };
}

function attached({ count, rootDevices }: Doomed, volumes: readonly Volume[]): Disk[] {
  const named = Object.values(rootDevices);
  const roots = named.length > 0 ? named : USUAL_ROOTS;
  return volumes.map(({ id, device, sizeGiB = null, deleteOnTermination }) => ({
    kind: roots.includes(device) ? "root" : "ebs",
    device,
    size_gib: sizeGiB,
    id: count === 1 ? id : null,
    isDeleted: deleteOnTermination,
  }));
}

function declared({ spec, rootDevices }: Doomed, { images }: Known): Disk[] {
  const unknownRoot: Disk = { kind: "root", device: null, size_gib: null, id: null, isDeleted: true };
  const launches = blueprintsOf(spec);
  if (launches.length === 0) return [unknownRoot];
  return launches.flatMap(({ ami, root_block_device: root = {}, ebs_block_device: disks = [] }) => {
    const rootDevice = own(rootDevices, ami) ?? null;
    const hasRoot = !images?.get(ami)?.instanceStore && !disks.some((disk) => disk.device_name === rootDevice);
    return [...(hasRoot ? [{ ...root, device_name: rootDevice }] : []), ...disks].map(
      ({ device_name: device, volume_size: size = null, delete_on_termination: isDeleted = true }): Disk => ({
        kind: device === rootDevice ? "root" : "ebs",
        device,
        size_gib: size,
        id: null,
        isDeleted,
      }),
    );
  });
}

/** Most types that have instance store attach it without being asked. */
function instanceStore({ spec, instances }: Doomed, { images, types }: Known): Disk[] {
  const isThere =
    blueprintsOf(spec).some((launch) => launch.ephemeral_block_device || images?.get(launch.ami)?.instanceStore) ||
    distinct(instances.map((one) => one.instance_type)).some((type) => types?.get(type)?.hasInstanceStore);
  return isThere ? [{ kind: "instance-store", device: null, size_gib: null, id: null, isDeleted: true }] : [];
}

function onePerDevice(disks: readonly Disk[], isDeleted: boolean): LostVolume[] {
  const order = ({ kind, device }: Disk): string => `${["root", "ebs", "instance-store"].indexOf(kind)} ${device}`;
  const sorted = disks
    .filter((disk) => disk.isDeleted === isDeleted)
    .sort((a, b) => order(a).localeCompare(order(b)) || (b.size_gib ?? 0) - (a.size_gib ?? 0));
  return [...groupBy(sorted, order).values()].flatMap((alike) =>
    alike.slice(0, 1).map(({ isDeleted: _, ...volume }) => volume),
  );
}

function listOf(volumes: readonly LostVolume[]): string {
  const names = volumes.map(({ kind, device, size_gib: size, id }) => {
    const name = { root: "root volume", ebs: "EBS volume", "instance-store": "instance store" }[kind];
    const details = [size && `${size} GiB`, id].filter(Boolean).join(", ");
    return [name, device, details && `(${details})`].filter(Boolean).join(" ");
  });
  return [names.slice(0, -1).join(", "), names.at(-1)].filter(Boolean).join(" and ");
}
