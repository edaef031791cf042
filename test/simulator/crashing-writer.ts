// Requests fleets until it is killed, printing each id once it has been answered.
import { writeSync } from "node:fs";
import { createSimulator } from "../../src/simulator/index.ts";

const simulator = createSimulator({ dataDir: process.argv[2], seed: 1 });
// Large enough that the journal is compacted along the way.
const UserData = Buffer.alloc(16_000).toString("base64");
for (;;) {
  const { SpotFleetRequestId } = simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: {
      IamFleetRole: "arn:aws:iam::111122223333:role/fleet-role",
      TargetCapacity: 1,
      LaunchSpecifications: [{ ImageId: "ami-000000000000000a1", InstanceType: "m5.large", UserData }],
    },
  });
  writeSync(1, `${SpotFleetRequestId}\n`);
}
