import { expect, test } from "vitest";
import { AMI, fleet, newStack, OTHER_AMI } from "../support/fleets.ts";
import { expectProblem } from "./support.ts";

test("a list finds the resource that launched an instance, also one that a replaced fleet left running", async () => {
  const stack = await newStack();
  const keeping = { target_capacity: 1, terminate_instances_on_delete: false };
  await stack.apply("web", fleet(keeping));
  await stack.apply("web", fleet(keeping, { ami: OTHER_AMI }));
  await stack.apply("api", fleet({ target_capacity: 1 }));
  await stack.apply("box", { ami: AMI, instance_type: "m5.large" }, { kind: "instance" });
  const names = async (path: string) =>
    (await stack.api("GET", path)).body.items.map(({ name }: { name: string }) => name);

  const ids = [...stack.simulator.instances().map(({ id }) => id), "i-00000000000000000"];
  const found = async (base: string) => Promise.all(ids.map((id) => names(`${base}?instance=${id}`)));
  expect(await found("/fleets")).toEqual([["web"], ["web"], ["api"], [], []]);
  expect(await found("/instances")).toEqual([[], [], [], ["box"], []]);
  for (const id of ["i-*", "", "web"])
    expect(expectProblem(await stack.api("GET", `/fleets?instance=${id}`), 422).errors[0]?.path).toBe("instance");
});
