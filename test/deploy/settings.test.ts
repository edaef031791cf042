import { describe, expect, test } from "vitest";
import type { Account } from "../../src/deploy/account.ts";
import { parametersFor } from "../../src/deploy/index.ts";
import { checkSettings, type Outputs } from "../../src/deploy/settings.ts";

const role = (name: string) => `arn:aws:iam::111122223333:role/${name}`;
const account = (outputs: Outputs, tables: string[]): Account => ({
  region: "eu-west-1",
  outputs: async () => outputs,
  hasTable: async (name) => tables.includes(name),
});
const deployed = { PassRoles: role("a"), ScanInterval: "5 minutes", TableName: "spotkeeper", TableSource: "stack" };

describe("checking settings", () => {
  test.each([
    { settings: { passRoles: ["fleet"] }, says: "must be a role's ARN" },
    { settings: { passRoles: ["*"] }, says: "must be a role's ARN" },
    { settings: { passRoles: [role("*")] }, says: "every role in the account" },
    { settings: { passRoles: [role("$".concat("{env:HOME}"))] }, says: "must be a role's ARN" },
    { settings: { passRoles: Array.from({ length: 200 }, (_, n) => role(`r${n}`)) }, says: "over 4000 characters" },
    { settings: { scanIntervalMinutes: 0.5 }, says: "whole number of minutes" },
    { settings: { scanIntervalMinutes: Number.NaN }, says: "whole number of minutes" },
    { settings: { scanMemoryMb: 64 }, says: "from 128" },
    { settings: { alarmEmail: "a@example.com, b@example.com" }, says: "one address" },
    { settings: { existingTable: "arn:aws:dynamodb:::table/a" }, says: "not its ARN" },
    { settings: { region: "--help" }, says: "such as eu-west-1" },
  ])("refuses bad input with: $says", ({ settings, says }) => {
    expect(() => checkSettings(settings)).toThrow(says);
  });

  test("reports every fault at once", () => {
    expect(() => checkSettings({ passRoles: ["a"], region: "b" })).toThrow(/role "a".*\n.*region "b"/);
  });
});

describe("choosing parameters", () => {
  test("a first deployment takes the defaults", async () => {
    expect(await parametersFor({}, account({}, []))).toEqual({});
  });

  test("a setting left out keeps its deployed value", async () => {
    const settings = { alarmEmail: "a@example.com", passRoles: [] };
    expect(await parametersFor(settings, account(deployed, ["spotkeeper"]))).toEqual({
      alarmEmail: "a@example.com",
      passRoles: role("a"),
      scanInterval: "5 minutes",
      scanSilenceSeconds: "900",
      tableName: "spotkeeper",
      tableSource: "stack",
    });
  });

  test.each([
    { given: [`${role("b")}, ${role("c")}`, role("b")], want: `${role("b")},${role("c")}` },
    { given: ["none"], want: "none" },
  ])("the roles given replace the deployed ones with $want", async ({ given, want }) => {
    expect((await parametersFor({ passRoles: given }, account(deployed, []))).passRoles).toBe(want);
  });

  test("a new stack takes up the table that a removed one left", async () => {
    const parameters = await parametersFor({}, account({}, ["spotkeeper"]));
    expect(parameters).toEqual({ tableName: "spotkeeper", tableSource: "existing", userData: "hidden" });
  });

  const hidden = { ...deployed, UserData: "hidden" };
  test.each([
    { when: "it is asked for", settings: { hideUserData: true }, outputs: deployed, want: "hidden" },
    { when: "the flag is left out later", settings: {}, outputs: hidden, want: "hidden" },
    { when: "the table is swapped", settings: { existingTable: "restored" }, outputs: hidden, want: "hidden" },
    {
      when: "a new stack takes a restored table",
      settings: { existingTable: "restored" },
      outputs: {},
      want: "hidden",
    },
    { when: "a new stack is told so", settings: { hideUserData: false }, outputs: {}, want: "shown" },
    { when: "it is turned off", settings: { hideUserData: false }, outputs: hidden, want: "shown" },
    { when: "an older stack is upgraded", settings: {}, outputs: deployed, want: "shown" },
  ])("user data is $want when $when", async ({ settings, outputs, want }) => {
    const { userData = "shown" } = await parametersFor(settings, account(outputs, ["spotkeeper", "restored"]));
    expect(userData).toBe(want);
  });

  test("a stack moves to a restored table only if it exists", async () => {
    const settings = { existingTable: "restored" };
    await expect(parametersFor(settings, account(deployed, []))).rejects.toThrow('no table "restored" in eu-west-1');
    expect(await parametersFor(settings, account(deployed, ["restored"]))).toMatchObject({
      tableName: "restored",
      tableSource: "existing",
    });
  });
});
