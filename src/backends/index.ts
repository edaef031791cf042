// The list of back ends. A new one is a folder beside these, and a line in each of the four tables below.
import type { Ec2 } from "../aws/ec2.ts";
import type { Backend, Canceller, Cancellers, Readers, Writers } from "../model/backend.ts";
import { own } from "../spec/index.ts";
import { cancelSpotFleet } from "./spot-fleet/cancel.ts";
import { spotFleetReader } from "./spot-fleet/read.ts";
import { spotFleet } from "./spot-fleet/traits.ts";
import { spotFleetWriter } from "./spot-fleet/write.ts";
import { cancelSpotInstance } from "./spot-instance/cancel.ts";
import { spotInstanceReader } from "./spot-instance/read.ts";
import { spotInstance } from "./spot-instance/traits.ts";
import { spotInstanceWriter } from "./spot-instance/write.ts";

// The tables are apart so that a Lambda's bundle holds only the one that it uses. A fleet's instances have Spot
// requests too, so fleets come first.
export const BACKENDS: readonly Backend[] = [spotFleet, spotInstance];

export function connectReaders(ec2: Ec2): Readers {
  return byName({ [spotFleet.name]: spotFleetReader(ec2), [spotInstance.name]: spotInstanceReader(ec2) });
}

export function connectWriters(ec2: Ec2): Writers {
  return byName({ [spotFleet.name]: spotFleetWriter(ec2), [spotInstance.name]: spotInstanceWriter(ec2) });
}

export function connectCancellers(ec2: Ec2): Cancellers {
  return byName<Canceller>({
    [spotFleet.name]: (id, terminate) => cancelSpotFleet(ec2, id, terminate),
    [spotInstance.name]: (id, terminate) => cancelSpotInstance(ec2, id, terminate),
  });
}

function byName<T>(parts: Record<string, T>): (name: string) => T {
  return (name) => {
    const part = own(parts, name);
    if (!part) throw new Error(`This release has no back end named ${name}. Deploy the newer release again.`);
    return part;
  };
}
