// Would the packaged stack deploy and run?
import assert from "node:assert/strict";
import { cp, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { TEMPLATE_FILE } from "../../src/deploy/index.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import { install } from "../tools/install.ts";
import { type Finished, mustRun, offlineEnvironment, run } from "../tools/process.ts";
import type { Report } from "./report.ts";
import { ROLE } from "./stack.ts";
import { checkZips, type Unpacked } from "./zips.ts";

interface Template {
  Resources: Record<string, { Type: string; Properties: Properties }>;
}

interface Properties {
  Handler?: string;
  Runtime?: string;
  Code?: { S3Key: string };
  Definition?: object;
}

// The Serverless Framework writes a DependsOn beside each reference, which is redundant and harmless.
const IGNORED = ["--ignore-checks", "W3005"];

// The package ships no types.
const validateMachine: (definition: object) => { isValid: boolean; errorsText(): string } = createRequire(
  import.meta.url,
)("asl-validator");

export async function judgePackage(report: Report, scratch: string): Promise<void> {
  await mustRun("npm", ["run", "package", "--", ROLE], { cwd: packageRoot() });
  await cp(join(packageRoot(), ".serverless"), scratch, { recursive: true });
  const text = await readFile(join(scratch, TEMPLATE_FILE), "utf8");
  const resources = Object.values((JSON.parse(text) as Template).Resources);
  const python = join(await install("cfn-lint"), "bin", "python");
  const options = { cwd: scratch, env: offlineEnvironment(scratch, "http://127.0.0.1:9") };
  const lint = (file: string): Promise<Finished> =>
    run(
      python,
      ["-c", "import sys; from cfnlint.runner import main; sys.exit(main())", ...IGNORED, "--template", file],
      options,
    );

  await report.check("cfn-lint passes on the packaged template", async () => {
    const { code, stdout, stderr } = await lint(TEMPLATE_FILE);
    assert.equal(code, 0, stdout + stderr);
  });
  await report.check("cfn-lint rejects a copy with a misspelt property", async () => {
    await writeFile(join(scratch, "broken.json"), text.replace('"MemorySize"', '"MemorySise"'));
    assert.match((await lint("broken.json")).stdout, /E3002.*MemorySise/);
  });
  await checkMachine(
    report,
    resources.find(({ Type }) => Type === "AWS::StepFunctions::StateMachine")?.Properties.Definition,
  );

  const functions: Unpacked[] = [];
  for (const { Type, Properties } of resources) {
    if (Type !== "AWS::Lambda::Function") continue;
    const { Handler = "", Code, Runtime } = Properties;
    assert.equal(Runtime, "nodejs24.x");
    const zip = basename(Code?.S3Key ?? "");
    const directory = join(scratch, basename(zip, ".zip"));
    await mustRun(python, ["-m", "zipfile", "--extract", zip, directory], options);
    functions.push({ name: basename(Handler, ".handler"), directory, handler: Handler });
  }
  await checkZips(report, functions);
}

async function checkMachine(report: Report, definition: object | undefined): Promise<void> {
  const text = JSON.stringify(definition).replace(/\$\{(\w+)\}/g, "arn:aws:lambda:us-east-1:111122223333:function:$1");
  await report.check("asl-validator accepts the packaged state machine", () => {
    const result = validateMachine(JSON.parse(text));
    assert(result.isValid, result.errorsText());
  });
  const breakages = {
    "a transition to nowhere": text.replace(/"Next":"\w+"/, '"Next":"Nowhere"'),
    "a misspelt field": text.replace('"ErrorEquals"', '"ErrorsEqual"'),
  };
  for (const [fault, broken] of Object.entries(breakages)) {
    await report.check(`asl-validator rejects a copy with ${fault}`, () =>
      assert(!validateMachine(JSON.parse(broken)).isValid),
    );
  }
}
