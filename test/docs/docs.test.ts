import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startLocalStack } from "../../src/local/index.ts";
import { parseSpec } from "../../src/spec/index.ts";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const read = (path: string) => readFileSync(path, "utf8");
const blocks = (path: string, language: string) =>
  [...read(path).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map((match) => match[1] ?? "");

test("the commands of the guide for Terraform users import, resize and heal a fleet", async () => {
  const stack = await startLocalStack({ port: 0, ec2Port: 0 });
  onTestFinished(() => stack.close());
  const env = { ...process.env, SPOTKEEPER_ENDPOINT: stack.url, EC2_PORT: new URL(stack.ec2Url).port };
  const script = blocks("docs/moving-from-terraform.md", "sh").join("\n");
  await promisify(execFile)("bash", ["-euc", `trap 'rm -r "$SPECS"' EXIT\n${script}`], { env });

  await expect
    .poll(() => stack.simulator.fleets(), { timeout: 60_000 })
    .toMatchObject([
      { state: "cancelled", targetCapacity: 5 },
      { state: "active", fulfilledCapacity: 5 },
    ]);
});

test("the README's example is a valid spec", () => {
  expect(parseSpec("fleet", parse(blocks("README.md", "yaml")[0] ?? "").spec).ok).toBe(true);
});

test.each(PAGES)("every link in %s leads to a file", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map((match) =>
    join(dirname(page), match[1] ?? ""),
  );
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});

/** As GitHub spells them. */
const anchorsOf = (page: string) =>
  [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title = ""]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("every link to a section in %s leads to a heading", (page) => {
  const links = [...read(page).matchAll(/\]\(((?!https?:)[^)#]*)#([^)]+)\)/g)];
  const broken = links.filter(
    ([, file, anchor = ""]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor),
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

const HAND_WRITTEN = [...PAGES, "checks/conformance/README.md"].filter((page) => !/<!-- Generated/.test(read(page)));

test.each(HAND_WRITTEN)(
  "no table cell in %s is longer than 160 characters; more belongs in a list or a paragraph",
  (page) => {
    const rows = read(page).match(/^\|.*/gm) ?? [];
    const cells = rows.flatMap((row) => row.replace(/\]\([^)]*\)|[[`*]/g, "").split(/(?<!\\)\|/));
    expect(cells.filter((cell) => cell.trim().length > 160)).toEqual([]);
  },
);

test("the runbook covers every alarm", () => {
  const alarms = [...read("serverless.yml").matchAll(/AlarmName: (\S+)/g)].map((match) => match[1] ?? "");
  expect(alarms).toHaveLength(6);
  expect(alarms.filter((alarm) => !read("docs/runbook.md").includes(alarm))).toEqual([]);
});
