// OpenTofu and spotkeeper each create every configuration on one simulator.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pMap from "p-map";
import { type ConvertedResource, convertFiles } from "../../src/convert/index.ts";
import type { Simulator } from "../../src/simulator/index.ts";
import { initOpenTofu } from "../tools/opentofu.ts";
import { CHOICES, PLANNED } from "./choices.ts";
import { withCloudWatch } from "./cloudwatch-bridge.ts";
import { assertCoverage } from "./coverage.ts";
import { type Difference, differences } from "./meaning.ts";
import type { Report } from "./report.ts";
import { PATIENCE_MS, type Session, withStack } from "./stack.ts";
import { assertSameSchedules, scalingRequests } from "./terraform-scaling.ts";

const CONFIGURATIONS = fileURLToPath(new URL("configurations", import.meta.url));
const TYPES = { fleet: "aws_spot_fleet_request", instance: "aws_spot_instance_request" };
/** State holds only a hash of these scripts, so `convert` asks for them. */
const SCRIPTS = [
  '#!/bin/sh\necho "héllo $HOME from ami-0123456789abcdef0" > /etc/motd\n',
  "#!/bin/sh\necho encoded once\n",
];

interface State {
  resources: { type: string; name: string; instances: { attributes: { id: string } }[] }[];
}

export function judgeWithTerraform(report: Report, scratch: string): Promise<void> {
  // EC2 fills in all that it might, so that an import has to see through it.
  const simulator = { callLogLimit: 100_000, behaviour: { fillRequirementDefaults: true } };
  return withStack({ simulator }, async (session) => {
    const { stack, client } = session;
    const LaunchTemplateData = { ImageId: "ami-0123456789abcdef0", InstanceType: "m5.large" } as const;
    stack.simulator.call("CreateLaunchTemplate", { LaunchTemplateName: "workers", LaunchTemplateData });
    const resources = await convert(CONFIGURATIONS);
    const [state, ourIds] = await Promise.all([
      withCloudWatch(stack.simulator, (cloudwatch) => applyWithOpenTofu(scratch, stack.ec2Url, cloudwatch)),
      create(session, resources),
    ]);
    const requests = state.resources.filter(({ type }) => Object.values(TYPES).includes(type));
    const terraformId = (name: string): string =>
      requests.find((each) => each.name === name)?.instances[0]?.attributes.id ?? "";

    await report.check("at least 30 fleet configurations convert, and OpenTofu creates the same ones", () => {
      assert(resources.filter(({ kind }) => kind === "fleet").length >= 30);
      assert.deepEqual(resources.map(({ name }) => name).sort(), requests.map(({ name }) => name).sort());
    });
    for (const kind of ["fleet", "instance"] as const) {
      const recorded = requests.filter(({ type }) => type === TYPES[kind]);
      await report.check(`the configurations use every ${kind} attribute`, () =>
        assertCoverage(kind, resources, recorded),
      );
    }

    const found: Difference[] = [];
    const assertSame = (name: string, requestOf: (simulator: Simulator, id: string) => unknown): void => {
      const id = ourIds.get(name);
      assert(id, "It did not become active.");
      const all = differences(requestOf(stack.simulator, terraformId(name)), requestOf(stack.simulator, id));
      found.push(...all);
      assert.deepEqual(
        all.filter((difference) => !CHOICES.some((choice) => choice.covers(difference))),
        [],
      );
    };
    for (const resource of resources) {
      const { name, spec } = resource;
      await report.check(`${name}: our request means the same as Terraform's`, () => assertSame(name, requestFor));
      if (spec.autoscaling) {
        await report.check(`${name}: so do those for its target, policies and alarms`, () =>
          assertSame(name, scalingRequests),
        );
      }
      if (spec.schedules) {
        await report.check(`${name}: its schedules set the same bounds at the same times as Terraform's actions`, () =>
          assertSameSchedules(stack.simulator, terraformId(name), resource),
        );
      }
    }
    await report.check("the plan that OpenTofu applied converts to the same scaling as the .tf files", async () => {
      // Other fleets in the plan have values that only the apply gives.
      const planned = await convertFiles([join(scratch, "plan.json")], { vars: {} });
      const scalingOf = (all: ConvertedResource[]): Map<string, unknown> =>
        new Map(
          all.flatMap(({ name, spec }) => (spec.autoscaling ? [[name, [spec.autoscaling, spec.schedules]]] : [])),
        );
      assert.deepEqual(scalingOf(planned.resources), scalingOf(resources));
    });
    const readme = await readFile(new URL("README.md", import.meta.url), "utf8");
    for (const { name, covers } of CHOICES) {
      await report.check(`the choice "${name}" still occurs, and is explained`, () => {
        assert(found.some(covers), "No request differs in this way. Take the choice off the list.");
        assert(readme.includes(`| ${name} `), "README.md does not give its reason.");
      });
    }

    const sources = [
      ["its .tf file", "configuration", resources],
      ["the state file", "state", await convertRecorded(join(scratch, "terraform.tfstate"))],
      ["show -json", "state", await convertRecorded(join(scratch, "show.json"))],
    ] as const;
    const importAndPlan = async ({ kind, name }: ConvertedResource): Promise<void> => {
      await client.of(kind).import(`${name}-imported`, terraformId(name));
      for (const [source, origin, converted] of sources) {
        const spec = converted.find((each) => each.name === name)?.spec;
        assert(spec, `Converting ${source} gave no ${name}.`);
        const { action, changes } = await client.of(kind).plan(`${name}-imported`, spec);
        const fields = PLANNED[name]?.from.includes(origin) ? PLANNED[name].fields : [];
        const shown = changes.map(({ path }) => fields.find((field) => path.includes(field)) ?? path);
        const message = `From ${source}, the plan is ${action}: ${JSON.stringify(changes)}`;
        assert.deepEqual(new Set(shown), new Set(fields), message);
        assert.equal(action === "none", fields.length === 0, message);
      }
    };
    await pMap(
      resources,
      (each) =>
        report.check(
          `${each.name}: imported, it plans as ${PLANNED[each.name] ? "listed" : "none"} from .tf, state and show -json`,
          () => importAndPlan(each),
        ),
      { concurrency: 4 },
    );
  });
}

async function convert(path: string, vars: Record<string, string> = {}): Promise<ConvertedResource[]> {
  const { resources, problems } = await convertFiles([path], { vars });
  assert.deepEqual(problems, []);
  return resources;
}

function convertRecorded(path: string): Promise<ConvertedResource[]> {
  const nameOf = (script: string): string => `user_data.${createHash("sha1").update(script).digest("hex").slice(0, 8)}`;
  return convert(path, Object.fromEntries(SCRIPTS.map((script) => [nameOf(script), script])));
}

async function applyWithOpenTofu(directory: string, endpoint: string, cloudwatch: string): Promise<State> {
  await cp(CONFIGURATIONS, directory, { recursive: true });
  const tofu = await initOpenTofu(directory, endpoint, cloudwatch);
  await tofu.mustRun("plan", "-out=saved", "-parallelism=100");
  const [plan] = await Promise.all([
    tofu.mustRun("show", "-json", "saved"),
    tofu.mustRun("apply", "-parallelism=100", "saved"),
  ]);
  await writeFile(join(directory, "plan.json"), plan);
  await writeFile(join(directory, "show.json"), await tofu.mustRun("show", "-json"));
  return JSON.parse(await readFile(join(directory, "terraform.tfstate"), "utf8"));
}

/** EC2's id for each resource that spotkeeper brought to the phase `active`. */
async function create({ client }: Session, resources: ConvertedResource[]): Promise<Map<string, string | undefined>> {
  const submitted = await pMap(
    resources,
    async ({ kind, name, spec }) => (await client.of(kind).put(name, spec)).resource,
    {
      concurrency: 4,
    },
  );
  const settlements = await client.waitUntilAllSettled(submitted, { timeoutMs: PATIENCE_MS });
  return new Map(
    settlements.flatMap(({ outcome, resource }) =>
      resource && outcome === "active" ? [[resource.name, resource.status.id ?? undefined]] : [],
    ),
  );
}

/** The call that created `id`, as the simulator read it off the wire. */
function requestFor(simulator: Simulator, id: string): unknown {
  const token = [...simulator.fleets(), ...simulator.spotRequests()].find((each) => each.id === id)?.clientToken;
  assert(token, `${id} does not exist.`);
  const call = simulator.calls.find(
    ({ action, input }) =>
      (action === "RequestSpotFleet" && input.SpotFleetRequestConfig?.ClientToken === token) ||
      (action === "RequestSpotInstances" && input.ClientToken === token),
  );
  assert(call, `No call created ${id}.`);
  return call.input;
}
