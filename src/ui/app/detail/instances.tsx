import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Instance, Observed, Pool } from "../../../api/model.ts";
import { distinct } from "../../../lib/collections.ts";
import { number, plural } from "../format.ts";
import { Badge, Card, Table, Time } from "../shared/parts.tsx";
import { instancesIn } from "../status.ts";

const SHOWN_INSTANCES = 200;

export function Pools({ pools }: { pools: readonly Pool[] }): VNode {
  const zones = distinct(pools.map((pool) => pool.availability_zone)).sort();
  const types = distinct(pools.map((pool) => pool.instance_type)).sort();
  return (
    <Card
      title="Instances by type and zone"
      aside={<span class="muted">{plural(instancesIn(pools), "instance")}</span>}
    >
      {pools.length === 0 ? (
        <p class="empty">No instances are running.</p>
      ) : (
        <div class="pools">
          <Table columns={["Type", ...zones]}>
            {types.map((type) => (
              <tr key={type}>
                <th scope="row">{type}</th>
                {zones.map((zone) => {
                  const here = pools.filter((pool) => pool.instance_type === type && pool.availability_zone === zone);
                  const onDemand = instancesIn(here.filter((pool) => pool.lifecycle === "on-demand"));
                  return (
                    <td key={zone} style={{ "--share": instancesIn(here) / instancesIn(pools) }}>
                      {here.length > 0 ? number(instancesIn(here)) : <span class="muted">–</span>}
                      {onDemand > 0 && <small>{number(onDemand)} On-Demand</small>}
                    </td>
                  );
                })}
              </tr>
            ))}
          </Table>
        </div>
      )}
    </Card>
  );
}

export function Instances({ observed }: { observed: Observed | null }): VNode {
  const kept = observed?.kept_instances ?? [];
  return (
    <>
      <InstanceCard title="Instances" instances={observed?.instances ?? []} />
      {kept.length > 0 && <InstanceCard title="Left running by replaced fleets" instances={kept} />}
    </>
  );
}

function InstanceCard({ title, instances }: { title: string; instances: readonly Instance[] }): VNode {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const matches = instances.filter((each) => Object.values(each).join(" ").toLowerCase().includes(wanted));
  const field = (
    <input
      type="search"
      aria-label={`Search: ${title}`}
      placeholder="Search id, type, zone or address"
      value={search}
      onInput={(event) => setSearch(event.currentTarget.value)}
    />
  );
  return (
    <Card title={title} aside={instances.length > 0 && field}>
      {matches.length === 0 ? (
        <p class="empty">{instances.length > 0 ? "Nothing matches." : "No instances are running."}</p>
      ) : (
        <Table columns={["Id", "State", "Type", "Zone", "Market", "Private IP", "Public IP", "Launched"]}>
          {matches.slice(0, SHOWN_INSTANCES).map((instance) => (
            <tr key={instance.id}>
              <td>
                <code>{instance.id}</code>
              </td>
              <td>
                <Badge tone={instance.state === "running" ? "good" : "idle"}>{instance.state}</Badge>
              </td>
              <td>{instance.instance_type}</td>
              <td title={instance.subnet_id}>{instance.availability_zone}</td>
              <td>{instance.lifecycle === "spot" ? "Spot" : "On-Demand"}</td>
              <td>{instance.private_ip ?? "–"}</td>
              <td>{instance.public_ip ?? "–"}</td>
              <td>{instance.launched_at && <Time at={instance.launched_at} />}</td>
            </tr>
          ))}
        </Table>
      )}
      {matches.length > SHOWN_INSTANCES && (
        <footer class="muted">
          The first {SHOWN_INSTANCES} of {number(matches.length)}. Search to find the others.
        </footer>
      )}
    </Card>
  );
}
