import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { install } from "./install.ts";
import { type Finished, mustRun, offlineEnvironment, run } from "./process.ts";

export interface OpenTofu {
  /** Returns what the command printed, or throws if it fails. */
  mustRun(...args: string[]): Promise<string>;
  /** For commands whose exit code is the answer, such as `plan -detailed-exitcode`. */
  run(...args: string[]): Promise<Finished>;
}

function providerConfiguration(endpoint: string, cloudwatch: string): string {
  return `terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  region                      = "us-east-1"
  access_key                  = "local"
  secret_key                  = "local"
  max_retries                 = 2
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true

  endpoints {
${["appautoscaling", "ec2", "elb", "elbv2", "iam", "kms", "ssm", "sts"].map((name) => `    ${name} = "${endpoint}"`).join("\n")}
    cloudwatch = "${cloudwatch}"
  }
}
`;
}

/**
 * Sets up the .tf files in the scratch `directory` to run offline, with the real AWS provider, against the EC2 at the
 * loopback `endpoint`. It adds `provider.tf`, so the files must configure no provider.
 */
export async function initOpenTofu(
  directory: string,
  endpoint: string,
  cloudwatch: string = endpoint,
): Promise<OpenTofu> {
  const prefix = await install("opentofu");
  const settings = join(directory, "offline.tfrc");
  const env = {
    ...offlineEnvironment(directory, endpoint),
    TF_CLI_CONFIG_FILE: settings,
    TF_CLI_ARGS: "-no-color",
    TF_IN_AUTOMATION: "1",
    TF_INPUT: "0",
    CHECKPOINT_DISABLE: "1",
  };
  // With a mirror as the only method, no registry is asked.
  const mirror = `filesystem_mirror {\n    path = ${JSON.stringify(join(prefix, "plugins"))}\n  }`;
  await writeFile(settings, `disable_checkpoint = true\nprovider_installation {\n  ${mirror}\n}\n`);
  await writeFile(join(directory, "provider.tf"), providerConfiguration(endpoint, cloudwatch));

  const program = join(prefix, "bin", "tofu");
  await mustRun(program, ["init"], { cwd: directory, env });
  return {
    mustRun: (...args) => mustRun(program, args, { cwd: directory, env }),
    run: (...args) => run(program, args, { cwd: directory, env }),
  };
}
