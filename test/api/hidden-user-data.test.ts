import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { allRoutes, MAX_SCRIPTS_ASKED, type Route } from "../../src/api/routes.ts";
import type { Kind } from "../../src/spec/kind.ts";
import { AMI, fleet, idOf, newStack, OTHER_AMI, owningFleet, type Stack } from "../support/fleets.ts";
import { MINUTE } from "../support/stack.ts";
import { expectProblem, withoutEffect } from "./support.ts";

const CANARY = "canary-7f3a9c1e5b";
const TEXT = `#!/bin/sh\nTOKEN=${CANARY}\n`;
const BINARY = Buffer.concat([Buffer.from([0, 255]), Buffer.from(CANARY.repeat(2))]);
const hashOf = (script: string | Buffer) => createHash("sha256").update(script).digest("hex");

/** As it is, and in base64 at each of the three offsets. */
const SPELLINGS = [CANARY, ...[0, 1, 2].map((skip) => btoa(CANARY.slice(skip, skip + 12)))];
const leaks = (value: unknown) => SPELLINGS.some((spelling) => JSON.stringify(value).includes(spelling));

const SHAPES = [
  { shape: "launch specification", kind: "fleet", spec: (launch: object) => fleet({}, launch) },
  { shape: "owned template", kind: "fleet", spec: (launch: object) => owningFleet({}, launch) },
  {
    shape: "instance",
    kind: "instance",
    spec: (launch: object) => ({ ami: AMI, instance_type: "m5.large", ...launch }),
  },
] as const;

const changesNothing = ({ method, served_by }: Route) => method === "GET" || served_by === "api-plan";

/** Calls routes, and keeps the operations that succeeded and those whose answer held the script. */
function walker(stack: Stack, kind: Kind) {
  const routes = allRoutes().filter((route) => route.global || route.kind === kind);
  const [succeeded, leaked] = [new Set<string>(), new Set<string>()];
  async function call(route: Route, body?: unknown) {
    const answer = await stack.api(route.method, route.path.replace("{name}", "web"), body);
    if (answer.status < 300) succeeded.add(route.operation);
    if (leaks(answer)) leaked.add(route.operation);
  }
  async function walk(chosen: (route: Route) => boolean, spec: object) {
    const bodies: Record<string, unknown> = {
      spec,
      specs: { items: [{ kind, name: "web", spec }] },
      scale: { clear: true },
    };
    for (const route of routes.filter(chosen)) await call(route, bodies[route.body ?? ""]);
  }
  const one = (operation: string, body?: unknown) =>
    call(routes.find((route) => route.operation === operation) as Route, body);
  return { routes, succeeded, leaked, walk, one };
}

test.each(SHAPES)("only their own route gives the scripts of a $shape, all its life", async ({ kind, spec }) => {
  const stack = await newStack({ kind, hideUserData: true });
  const { routes, succeeded, leaked, walk, one } = walker(stack, kind);
  const [first, second] = [spec({ user_data: TEXT }), spec({ user_data_base64: BINARY.toString("base64") })];
  async function readAll() {
    await walk(changesNothing, first);
    for (const planned of [second, spec({ user_data: TEXT, ami: 7 })])
      await walk((route) => changesNothing(route) && route.body !== undefined, planned);
  }

  await readAll();
  await one("put", first);
  await stack.settle("web");
  await readAll();

  // While it is being replaced, and after EC2 has refused an edit and quoted it.
  await one("put", second);
  await stack.until(() => stack.writes().length > 1);
  await readAll();
  await stack.settle("web");
  const action = ["RequestSpotFleet", "RequestSpotInstances", "CreateLaunchTemplateVersion"] as const;
  const mend = stack.control.addFault({ action: [...action], code: "InvalidUserData", message: `Bad: ${btoa(TEXT)}` });
  const failed = await stack.apply("web", spec({ user_data: TEXT, ami: OTHER_AMI }));
  expect(failed.status.failure?.message).toContain("Bad: ");
  await readAll();
  mend();

  const ends = ["release", "import", "delete"];
  await walk((route) => !changesNothing(route) && !ends.includes(route.operation), first);
  const id = idOf(await stack.settle("web"));
  await stack.advance(10 * MINUTE);
  await stack.reconcile("web");
  await one("release");
  await readAll();
  await one("import", { id });
  await stack.settle("web");
  await readAll();
  await one("delete");
  await readAll();

  expect([...leaked]).toEqual(["userData"]);
  const untried = routes.map(({ operation }) => operation).filter((operation) => !succeeded.has(operation));
  expect(untried).toEqual([]);
  expect(leaks([stack.logs, stack.publishedEvents])).toBe(false);
});

test("without the setting the same walk finds the script, as text and as base64", async () => {
  const stack = await newStack();
  const { leaked, walk } = walker(stack, "fleet");
  await stack.apply("web", fleet({}, { user_data: TEXT }));
  await walk(changesNothing, fleet());
  expect([...leaked].sort()).toEqual(["export", "get"]);
  expect((await stack.api("GET", "/status")).body.hides_user_data).toBe(false);
});

test.each(SHAPES)(
  "an edit of what was read, a taint and a rollback keep the script of a $shape",
  async ({ kind, spec }) => {
    const stack = await newStack({ kind, hideUserData: true });
    const launched = () => new Set(stack.running().map(({ userData }) => userData));
    const read = (await stack.apply("web", spec({ user_data: TEXT }))).spec;
    const original = launched();
    expect([JSON.stringify(read).includes(hashOf(TEXT)), leaks([...original])]).toEqual([true, true]);
    expect((await stack.plan("web", read)).action).toBe("none");

    const edited = await stack.apply("web", JSON.parse(JSON.stringify(read).replace(AMI, OTHER_AMI)));
    expect([edited.status.phase, launched()]).toEqual(["active", original]);
    await stack.apply("web", spec({ user_data: "#!/bin/sh\n" }));
    expect(launched()).not.toEqual(original);
    for (const command of ["rollback", "taint"]) {
      expect((await stack.api("POST", `/${kind}s/web/${command}`)).status).toBe(202);
      await stack.settle("web");
      expect(launched()).toEqual(original);
    }
    expectProblem(await stack.api("PUT", `/${kind}s/other`, read), 422);
  },
);

test("the scripts' route gives exact bytes, of any revision, and of that resource alone", async () => {
  const stack = await newStack({ hideUserData: true });
  await stack.apply("web", fleet({}, { user_data_base64: BINARY.toString("base64") }));
  await stack.apply("web", fleet({}, { user_data: TEXT }));
  await stack.apply("jobs", fleet());
  const ask = (name: string, body?: unknown) =>
    withoutEffect(stack, () => stack.api("POST", `/fleets/${name}/user-data`, body));

  expect((await stack.api("GET", "/status")).body.hides_user_data).toBe(true);
  expect((await ask("web")).body.items).toEqual([{ sha256: hashOf(TEXT), user_data_base64: btoa(TEXT) }]);
  expect((await ask("web", { sha256: [hashOf(BINARY).toUpperCase(), hashOf(BINARY)] })).body.items).toEqual([
    { sha256: hashOf(BINARY), user_data_base64: BINARY.toString("base64") },
  ]);
  expect((await ask("jobs")).body.items).toEqual([]);
  expectProblem(await ask("jobs", { sha256: [hashOf(TEXT)] }), 404);
  expectProblem(await ask("typo"), 404);
  for (const sha256 of [["abc"], [1], {}, Array(MAX_SCRIPTS_ASKED + 1).fill(hashOf(TEXT))])
    expect(expectProblem(await ask("web", { sha256 }), 422).detail).toContain("sha256");
});
