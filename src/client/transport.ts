export interface TransportRequest {
  method: string;
  /** From the API's root, already percent-encoded, with its query string. */
  path: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface TransportResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string;
}

/** Carries one request to the API. It resolves for every HTTP status, and rejects only when no answer came. */
export type Transport = (request: TransportRequest) => Promise<TransportResponse>;
