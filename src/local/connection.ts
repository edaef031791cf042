import type { Connection } from "../runtime.ts";

interface Signable {
  headers: Record<string, string>;
}

/** Settings of the SDK's own that take a third off the cost of a call, which is most of a busy stack's work. */
interface QuickConnection extends Connection {
  cacheMiddleware: true;
  signer: { sign(request: Signable): Promise<Signable> };
}

/** The access key names the calling function, which is how the table's server tells them apart. */
export function signedConnection(endpoint: string | undefined, region: string, functionName: string): Connection {
  return { endpoint, region, credentials: { accessKeyId: functionName, secretAccessKey: "local" } };
}

/** For the stack's own servers, which want a signature's form but never check it. */
export function internalConnection(endpoint: string, region: string, functionName: string): QuickConnection {
  const authorization = `AWS4-HMAC-SHA256 Credential=${functionName}/local, SignedHeaders=host, Signature=unsigned`;
  return {
    ...signedConnection(endpoint, region, functionName),
    cacheMiddleware: true,
    signer: {
      sign: async (request) => {
        Object.assign(request.headers, { authorization, "x-amz-date": "19700101T000000Z" });
        return request;
      },
    },
  };
}
