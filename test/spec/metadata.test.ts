import { expect, test } from "vitest";
import { isMetadataTagKey, metadataOptions } from "../../src/spec/attributes/metadata.ts";
import { parseSpec } from "../../src/spec/index.ts";
import { launch } from "./samples.ts";

test("metadata options go to EC2 under its names", () => {
  const options = { http_tokens: "required", http_put_response_hop_limit: 2 } as const;
  const sent = metadataOptions.codec.toEc2?.(options, { rootDevices: {}, userData: (hash) => hash });
  expect(sent).toEqual({ HttpTokens: "required", HttpPutResponseHopLimit: 2 });
});

test.each([
  ["Name", true],
  ["cost-centre:a_b+c=d,e.f@g", true],
  ["Cost Centre", false],
  ["kubernetes.io/role", false],
  ["équipe", false],
  ["..", false],
  ["_index", false],
])("the metadata service can show the tag key %s: %s", (key, want) => {
  expect(isMetadataTagKey(key)).toBe(want);
});

test("an instance that shows its tags cannot have one that the service bans", () => {
  const tagged = (instance_metadata_tags: string) =>
    parseSpec("instance", { ...launch, tags: { "Patch Group": "a" }, metadata_options: { instance_metadata_tags } });
  expect(tagged("enabled")).toMatchObject({
    faults: [{ path: "tags", message: expect.stringContaining("Patch Group") }],
  });
  expect(tagged("disabled").ok).toBe(true);
});
