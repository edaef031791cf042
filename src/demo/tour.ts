import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CancelSpotFleetRequestsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { parseDocument } from "yaml";
import { follow, markEvents } from "../cli/follow.ts";
import { run } from "../cli/run.ts";
import { styled, type Terminal } from "../cli/terminal.ts";
import { Spotkeeper } from "../client/index.ts";
import { packageRoot } from "../lib/package-root.ts";
import type { SimulatedStack } from "../local/index.ts";
import { activeFleets, lowestCapacityDuring, runningCapacity, writesDuring } from "./measure.ts";

const STEP_TIMEOUT_SECONDS = 30;
const RESIZED_CAPACITY = 6;
const NEW_IMAGE = "ami-0f9e8d7c6b5a40312";

/** Takes examples/web.yaml through a fleet's life with the real CLI. It throws if a claim does not hold. */
class Tour {
  readonly #stack: SimulatedStack;
  readonly #terminal: Terminal;
  /** A copy of the example, which the tour edits. */
  readonly #copy: string;

  constructor(stack: SimulatedStack, terminal: Terminal, copy: string) {
    this.#stack = stack;
    this.#terminal = terminal;
    this.#copy = copy;
  }

  async create(): Promise<void> {
    this.#announce("1. Create a fleet from examples/web.yaml");
    await this.#apply();
    this.#announce("2. What EC2 read back");
    await this.#spotkeeper("get", "web");
  }

  async applyAgain(): Promise<void> {
    this.#announce("3. Apply the same file again");
    const writes = await writesDuring(this.#stack.simulator, () => this.#apply());
    this.#claim(writes === 0, `${writes} writes to EC2.`);
  }

  async resize(): Promise<void> {
    this.#announce(`4. Resize: set target_capacity to ${RESIZED_CAPACITY}`);
    const before = this.#fleetId();
    await this.#edit(["spec", "target_capacity"], RESIZED_CAPACITY);
    await this.#apply();
    const running = runningCapacity(this.#stack.simulator);
    const same = this.#fleetId() === before;
    this.#claim(same && running === RESIZED_CAPACITY, `${running} running, in ${same ? "the same" : "another"} fleet.`);
  }

  async replace(): Promise<void> {
    this.#announce("5. Replace: change the image");
    const before = this.#fleetId();
    await this.#edit(["spec", "launch_specification", 0, "ami"], NEW_IMAGE);
    const lowest = await lowestCapacityDuring(this.#stack.simulator, () => this.#apply());
    this.#claim(
      lowest >= RESIZED_CAPACITY && this.#fleetId() !== before,
      `the lowest running capacity during the replacement was ${lowest} of ${RESIZED_CAPACITY}.`,
    );
  }

  async heal(): Promise<void> {
    const { simulator, url, ec2Url } = this.#stack;
    const victim = this.#fleetId();
    this.#announce("6. Heal: cancel the fleet behind its back, with the plain AWS SDK");
    this.#terminal.print([`CancelSpotFleetRequests ${victim}`]);
    const context = { terminal: this.#terminal, endpoint: url, client: new Spotkeeper({ endpoint: url }) };
    const cursors = await markEvents(context, [{ kind: "fleet", name: "web" }], true);
    const credentials = { accessKeyId: "local", secretAccessKey: "local" };
    const ec2 = new EC2Client({ endpoint: ec2Url, region: simulator.region, credentials });
    const cancelledAt = Date.now();
    await ec2.send(new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [victim], TerminateInstances: true }));
    ec2.destroy();

    // Nobody submits anything, so the record looks settled until the cancel has been noticed.
    let { resource } = await context.client.fleets.get("web");
    while (resource.status.id === victim && resource.status.phase === "active") {
      if (Date.now() - cancelledAt > STEP_TIMEOUT_SECONDS * 1000) throw new Error("The cancel was not noticed.");
      await sleep(100);
      ({ resource } = await context.client.fleets.get("web"));
    }
    const [result] = await follow(context, [resource], cursors, { wait: true, timeout: STEP_TIMEOUT_SECONDS });
    if (result?.outcome !== "active") throw new Error(`The fleet was not healed: ${result?.message}`);
    const healed = simulator.fleet(this.#fleetId());
    const seconds = (((healed?.createdAt ?? Number.NaN) - cancelledAt) / 1000).toFixed(1);
    this.#claim(
      healed?.fulfilledCapacity === RESIZED_CAPACITY,
      `a new fleet was requested ${seconds} s after the cancel, and runs ${healed?.fulfilledCapacity} of ${RESIZED_CAPACITY}.`,
    );
  }

  #announce(title: string): void {
    this.#terminal.print(["", [styled("bold", `== ${title}`)]]);
  }

  #claim(holds: boolean, measured: string): void {
    if (!holds) throw new Error(`This should not have been measured: ${measured}`);
    this.#terminal.print([[styled("green", `Measured at the simulator: ${measured}`)]]);
  }

  #fleetId(): string {
    const [fleet, ...others] = activeFleets(this.#stack.simulator);
    if (!fleet || others.length > 0) throw new Error("EC2 does not have exactly one active fleet.");
    return fleet.id;
  }

  async #edit(path: (string | number)[], value: unknown): Promise<void> {
    const document = parseDocument(await readFile(this.#copy, "utf8"));
    document.setIn(path, value);
    await writeFile(this.#copy, document.toString());
  }

  #apply(): Promise<void> {
    return this.#spotkeeper("apply", this.#copy, "--yes", "--timeout", `${STEP_TIMEOUT_SECONDS}`);
  }

  async #spotkeeper(command: string, subject: string, ...options: string[]): Promise<void> {
    this.#terminal.print([[styled("dim", `$ spotkeeper ${command} ${subject === this.#copy ? "web.yaml" : subject}`)]]);
    const exitCode = await run([command, subject, ...options, "--endpoint", this.#stack.url], this.#terminal.io);
    if (exitCode !== 0) throw new Error(`spotkeeper ${command} exited with ${exitCode}.`);
  }
}

export async function runTour(stack: SimulatedStack, terminal: Terminal): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "spotkeeper-tour-"));
  try {
    for (const file of ["web.yaml", "web-user-data.sh"]) {
      await cp(join(packageRoot(), "examples", file), join(directory, file));
    }
    const tour = new Tour(stack, terminal, join(directory, "web.yaml"));
    await tour.create();
    await tour.applyAgain();
    await tour.resize();
    await tour.replace();
    await tour.heal();
  } finally {
    await rm(directory, { recursive: true });
  }
}
