// Asks every service that has a say in whether some instances are healthy.
import { type Balancer, type Health, nameOf, type Registration } from "../model/health.ts";
import { type CloudWatch, describeAlarms } from "./alarms.ts";
import { type ClassicElb, describeClassicHealth } from "./classic-balancers.ts";
import type { Ec2 } from "./ec2.ts";
import { describeContainers, type Ecs } from "./ecs.ts";
import { describeSizes, describeStatusChecks } from "./status-checks.ts";
import { describeTargets, type Elb, registrationsIn } from "./target-groups.ts";

export interface HealthClients {
  ec2: Ec2;
  elb: Elb;
  classicElb: ClassicElb;
  ecs: Ecs;
  cloudwatch: CloudWatch;
}

interface Subjects {
  running: readonly string[];
  balancers: readonly Balancer[];
  cluster?: string;
  alarms: readonly string[];
  /** The instance types whose sizes are needed. */
  types: readonly string[];
}

export async function describeHealth(clients: HealthClients, subjects: Subjects): Promise<Health> {
  const { running, balancers, cluster } = subjects;
  const [statusChecks, registrations, containers, alarms, sizes] = await Promise.all([
    describeStatusChecks(clients.ec2, running),
    Promise.all(balancers.map(async (one) => [nameOf(one), await registrationsWith(clients, one)] as const)),
    cluster ? describeContainers(clients.ecs, cluster, running) : new Map(),
    describeAlarms(clients.cloudwatch, subjects.alarms),
    describeSizes(clients.ec2, subjects.types),
  ]);
  return { statusChecks, registrations: new Map(registrations), containers, alarms, sizes };
}

async function registrationsWith(clients: HealthClients, balancer: Balancer): Promise<Map<string, Registration>> {
  if ("classic" in balancer) return describeClassicHealth(clients.classicElb, balancer.classic);
  return registrationsIn(await describeTargets(clients.elb, balancer.targetGroup));
}
