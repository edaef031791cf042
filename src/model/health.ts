// What the services around EC2 say about a resource's instances.

/** A target group, by its ARN, or a classic load balancer, by its name. */
export type Balancer = { targetGroup: string } | { classic: string };

export interface Registration {
  /** `unused` gets no traffic and no health checks, as in a target group that no load balancer uses. */
  state: "healthy" | "unhealthy" | "unused" | "draining";
  /** The load balancer's own words. */
  reason?: string;
  /** It is unhealthy only because its first checks are not over. */
  isInitial?: boolean;
}

export interface ContainerInstance {
  arn: string;
  state: "active" | "draining" | "inactive";
  /** Its agent is in touch with ECS. */
  connected: boolean;
  tasks: number;
}

/** Each map is by instance id, and lacks the instances that its service does not know. */
export interface Health {
  statusChecks: ReadonlyMap<string, "ok" | "initializing" | "impaired">;
  /** By the balancer's name. */
  registrations: ReadonlyMap<string, ReadonlyMap<string, Registration>>;
  containers: ReadonlyMap<string, ContainerInstance>;
  /** By name; without those that do not exist. */
  alarms: ReadonlyMap<string, string>;
  /** By instance type. Read only for fleets that count vCPUs or memory. */
  sizes: ReadonlyMap<string, InstanceSize>;
}

export interface InstanceSize {
  vcpu: number;
  "memory-mib": number;
}

export function nameOf(balancer: Balancer): string {
  return "classic" in balancer ? balancer.classic : balancer.targetGroup;
}
