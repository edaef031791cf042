import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CancelSpotFleetRequestsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { parseDocument } from "yaml";
import { follow, markEvents } from "../cli/follow.ts";
import { run } from "../cli/run.ts";
import { styled, type Terminal } from "../cli/terminal.ts";
import { connect } from "../client/connect.ts";
import { Spotkeeper } from "../client/index.ts";
import { packageRoot } from "../lib/package-root.ts";
import type { SimulatedStack } from "../local/index.ts";
import {
  activeFleets,
  leastReadyDuring,
  readyCapacity,
  readyInstances,
  runningCapacity,
  writesDuring,
} from "./measure.ts";

const STEP_TIMEOUT_SECONDS = 30;
const FOLLOWING = ["--yes", "--timeout", `${STEP_TIMEOUT_SECONDS}`];
const RESIZED_CAPACITY = 6;
const NEW_IMAGE = "ami-0f9e8d7c6b5a40312";
const BAD_IMAGE = "ami-0bad0bad0bad0bad0";
const TARGET_GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
const BATCHES = { max_surge: 2, ready_timeout: "4s" };

interface Invocation {
  flags?: string[];
  exitCode?: number;
}

async function until(otherwise: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + STEP_TIMEOUT_SECONDS * 1000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(otherwise);
    await sleep(100);
  }
}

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
    await this.#spotkeeper(["get", "web"]);
  }

  async applyAgain(): Promise<void> {
    this.#announce("3. Apply the same file again");
    const writes = await writesDuring(this.#stack.simulator, () => this.#apply());
    this.#claim(writes === 0, `${writes} writes to EC2.`);
  }

  async resize(): Promise<void> {
    const { simulator } = this.#stack;
    this.#announce(`4. Resize: set target_capacity to ${RESIZED_CAPACITY}`);
    const before = this.#fleetId();
    await this.#edit(["spec", "target_capacity"], RESIZED_CAPACITY);
    await this.#apply();
    // EC2 counts an instance before it has booted, and the resize waited only for that count.
    await until("The resized fleet did not become ready.", () => readyCapacity(simulator) >= RESIZED_CAPACITY);
    const running = runningCapacity(simulator);
    const same = this.#fleetId() === before;
    this.#claim(same && running === RESIZED_CAPACITY, `${running} running, in ${same ? "the same" : "another"} fleet.`);
  }

  async replace(): Promise<void> {
    const { simulator } = this.#stack;
    this.#announce("5. Replace: change the image, and add a target group");
    const before = this.#fleetId();
    await this.#edit(["spec", "launch_specification", 0, "ami"], NEW_IMAGE);
    await this.#edit(["spec", "target_group_arns"], [TARGET_GROUP]);
    const lowest = await leastReadyDuring(simulator, () => this.#apply());
    this.#claim(
      lowest >= RESIZED_CAPACITY && this.#fleetId() !== before,
      `the lowest ready capacity during the replacement was ${lowest} of ${RESIZED_CAPACITY}.`,
    );
  }

  async badImage(): Promise<void> {
    const { simulator } = this.#stack;
    this.#announce(`6. Go back: roll out an image that fails its health checks, ${BATCHES.max_surge} at a time`);
    const before = readyInstances(simulator).map(({ id }) => id);
    await this.#spotkeeper(["sim", "spoil", BAD_IMAGE]);
    await this.#edit(["spec", "launch_specification", 0, "ami"], BAD_IMAGE);
    await this.#edit(["spec", "rollout"], BATCHES);
    const lowest = await leastReadyDuring(simulator, () => this.#apply({ exitCode: 1 }));

    const bad = simulator.instances().filter(({ imageId }) => imageId === BAD_IMAGE);
    const left = bad.filter(({ endedBy }) => !endedBy).length;
    this.#claim(
      bad.length === BATCHES.max_surge && left === 0,
      `${bad.length} instances ever ran the bad image, and ${left} still do.`,
    );
    const kept = readyInstances(simulator).filter(({ id }) => before.includes(id)).length;
    this.#claim(
      lowest >= RESIZED_CAPACITY && kept === before.length,
      `the lowest ready capacity was ${lowest} of ${RESIZED_CAPACITY}, and ${kept} of the ${before.length} old instances still serve.`,
    );
    this.#terminal.print(["", "The fleet went back by itself. A rollback takes the bad image out of the spec too."]);
    await this.#spotkeeper(["rollback", "web"], { flags: FOLLOWING });
  }

  async heal(): Promise<void> {
    const { simulator, url, ec2Url } = this.#stack;
    const victim = this.#fleetId();
    this.#announce("7. Heal: cancel the fleet behind its back, with the plain AWS SDK");
    this.#terminal.print([`CancelSpotFleetRequests ${victim}`]);
    const transport = await connect({ endpoint: url });
    const client = new Spotkeeper({ transport });
    const context = { terminal: this.#terminal, endpoint: url, aws: {}, transport, client };
    const cursors = await markEvents(context, [{ kind: "fleet", name: "web" }], true);
    const credentials = { accessKeyId: "local", secretAccessKey: "local" };
    const ec2 = new EC2Client({ endpoint: ec2Url, region: simulator.region, credentials });
    const cancelledAt = Date.now();
    await ec2.send(new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [victim], TerminateInstances: true }));
    ec2.destroy();

    // Nobody submits anything, so the record looks settled until the cancel has been noticed.
    await until("The cancel was not noticed.", async () => {
      const { id, phase } = (await context.client.fleets.get("web")).resource.status;
      return id !== victim || phase !== "active";
    });
    const { resource } = await context.client.fleets.get("web");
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

  #apply({ exitCode = 0 } = {}): Promise<void> {
    return this.#spotkeeper(["apply", this.#copy], { flags: FOLLOWING, exitCode });
  }

  /** `flags` are the tour's own business, so they are not shown. */
  async #spotkeeper(words: string[], { flags = [], exitCode = 0 }: Invocation = {}): Promise<void> {
    const shown = `spotkeeper ${words.map((word) => (word === this.#copy ? "web.yaml" : word)).join(" ")}`;
    this.#terminal.print([[styled("dim", `$ ${shown}`)]]);
    const actual = await run([...words, ...flags, "--endpoint", this.#stack.url], this.#terminal.io);
    if (actual !== exitCode) throw new Error(`${shown} exited with ${actual}, not ${exitCode}.`);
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
    await tour.badImage();
    await tour.heal();
  } finally {
    await rm(directory, { recursive: true });
  }
}
