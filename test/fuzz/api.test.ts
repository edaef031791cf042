import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Plan } from "../../src/api/model.ts";
import { allRoutes } from "../../src/api/routes.ts";
import { parseSpec } from "../../src/spec/index.ts";
import { expectProblem, KINDS, shareStack } from "../api/support.ts";
import type { TestStack } from "../support/stack.ts";
import { damaged, expectNoHarm, garbled, oddText, runs, validSpec } from "./mutations.ts";

let stack: TestStack;
shareStack((started) => (stack = started));

/** Sends a request that must end in a result or a clear refusal. */
async function ask(...request: Parameters<TestStack["api"]>) {
  const answer = await stack.api(...request);
  expect(answer.status, JSON.stringify([answer.body, stack.logs.at(-1)])).toBeLessThan(500);
  const errors = answer.status < 400 ? [] : expectProblem(answer, answer.status).errors;
  expectNoHarm(errors.map(({ message }) => message));
  if (answer.status >= 400) expect(errors).not.toEqual([]);
  return answer;
}

/** Tiny weights would have the simulator launch instances by the thousand. */
function isSmall(parsed: ReturnType<typeof parseSpec>) {
  return parsed.ok && !/"weighted_capacity":(0\.0|\de-)/.test(JSON.stringify(parsed.spec));
}

describe.each(KINDS)("$base", ({ kind, base, spec }) => {
  test("a damaged spec is refused by plan and PUT alike, or is stored so that it reads back as itself", async () => {
    // Paused, so that what is accepted is stored and read without a fleet being made for each.
    const url = `${base}/damaged`;
    await stack.apply("damaged", spec(), { kind });
    await stack.api("POST", `${url}/pause`);
    const statuses = new Set<number>();
    await fc.assert(
      fc.asyncProperty(damaged(validSpec(kind)), async (body) => {
        const plan = await ask("POST", `${url}/plan`, body);
        const put = await ask("PUT", url, body);
        statuses.add(put.status);
        if (plan.status !== 200) return void expect(put.body).toEqual(plan.body);
        Plan.parse(plan.body);
        const stored = await stack.get("damaged", { kind });
        expect((await ask("PUT", url, stored.spec)).status).toBe(200);
      }),
      runs(120),
    );
    expect([...statuses]).toEqual(expect.arrayContaining([202, 422]));
  });

  test("a damaged spec that is accepted settles, and no step crashes on it", async () => {
    const accepted = damaged(validSpec(kind)).filter((body) => isSmall(parseSpec(kind, body)));
    let made = 0;
    await fc.assert(
      fc.asyncProperty(accepted, async (body) => {
        const name = `accepted-${made++}`;
        const logged = stack.logs.length;
        if ((await ask("PUT", `${base}/${name}`, body)).status !== 202) return;
        const { status } = await stack.settle(name, { kind });
        expectNoHarm([JSON.stringify([status.conditions, stack.logs.slice(logged)]).replaceAll("\\n", "\n")]);
        if (status.phase === "active") expect((await stack.plan(name, body, { kind })).action).toBe("none");
        await stack.remove(name, { kind });
      }),
      runs(10),
    );
  });

  test("a garbled body gets a plan or a clear refusal", async () => {
    const statuses = new Set<number>();
    await fc.assert(
      fc.asyncProperty(garbled(validSpec(kind).map((one) => JSON.stringify(one))), async (body) => {
        statuses.add((await ask("POST", `${base}/garbled/plan`, body)).status);
      }),
      runs(120),
    );
    expect([...statuses]).toEqual(expect.arrayContaining([200, 400, 422]));
  });
});

test("every route survives odd names, queries, headers and bodies", async () => {
  for (const { kind, spec } of KINDS) await stack.apply("known", spec(), { kind });
  const inUrl = oddText.map((text) => encodeURIComponent(Buffer.from(text.slice(0, 200)).toString()));
  const numbers = fc.constantFrom("0", "1", "2", "1000", "99999999999", "100000000000", "desc", "known");
  const small = damaged(fc.constantFrom<object>({ generation: 1 }, { id: `sfr-${"0".repeat(36)}` }));
  const request = fc.record({
    route: fc.noBias(fc.constantFrom(...allRoutes())),
    name: fc.oneof({ arbitrary: fc.constant("known"), weight: 3 }, { arbitrary: inUrl.filter(Boolean), weight: 1 }),
    query: fc.dictionary(fc.constantFrom("next", "limit", "after", "order", "__proto__"), fc.oneof(numbers, inUrl), {
      maxKeys: 2,
    }),
    headers: fc.dictionary(fc.constantFrom("if-match", "if-none-match", "content-type"), fc.string(), { maxKeys: 1 }),
    body: fc.option(small, { nil: undefined }),
  });
  await fc.assert(
    fc.asyncProperty(request, async ({ route, name, query, headers, body }) => {
      const search = Object.entries(query).map((pair) => pair.join("="));
      await ask(route.method, `${route.path.replace("{name}", () => name)}?${search.join("&")}`, body, headers);
    }),
    runs(200),
  );
});
