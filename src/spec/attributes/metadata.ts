// The instance metadata service's options. None has a default, since EC2's depend on the AMI and on the account.
import { block } from "../codecs/blocks.ts";
import { integer, oneOf } from "../codecs/scalars.ts";
import { type Attribute, table } from "../table.ts";

const switched = oneOf("enabled", "disabled");

const metadataTable = table(
  "metadata_options",
  {
    http_endpoint: {
      doc: "Whether the instance can reach the metadata service at all.",
      class: "in-place",
      codec: switched,
      ec2: "HttpEndpoint",
    },
    http_tokens: {
      doc: "`required` allows only IMDSv2.",
      class: "in-place",
      codec: oneOf("optional", "required"),
      ec2: "HttpTokens",
    },
    http_put_response_hop_limit: {
      doc: "How many network hops a token may travel. Containers on a bridge network need 2.",
      class: "in-place",
      codec: integer(1, 64),
      ec2: "HttpPutResponseHopLimit",
    },
    http_protocol_ipv6: {
      doc: "Whether the service also answers on its IPv6 address.",
      class: "in-place",
      codec: switched,
      ec2: "HttpProtocolIpv6",
    },
    instance_metadata_tags: {
      doc: "Whether the service shows the instance's tags. Their keys can then hold no space or `/`.",
      class: "in-place",
      codec: switched,
      ec2: "InstanceMetadataTags",
    },
  },
  { outputOnly: ["State"] },
);

export const metadataOptions = {
  doc: "The instance metadata service. An option that is left out is left to the AMI and the account.",
  class: "in-place",
  codec: block(metadataTable),
  ec2: "MetadataOptions",
} satisfies Attribute;

/** Whether EC2 allows this tag key on an instance that has `instance_metadata_tags` enabled. */
export function isMetadataTagKey(key: string): boolean {
  return /^[\w+=.,:@-]+$/.test(key) && ![".", "..", "_index"].includes(key);
}
