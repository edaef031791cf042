import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FleetStatus, Instance, InstanceTotals, Resource } from "../../../api/model.ts";
import { number, plural } from "../format.ts";
import { Badge, Bar, Card, Table, Time } from "../shared/parts.tsx";

const SHOWN_INSTANCES = 200;

/** The server's `status.instances`: every fleet in play, and the kept ones. */
export function Pools({ totals }: { totals: InstanceTotals | undefined }): VNode {
  const { billed = 0, stopped = 0, pools = [] } = totals ?? {};
  const most = Math.max(...pools.map(({ count }) => count));
  const summary = totals && `${plural(billed, "instance")}${stopped > 0 ? `, and ${number(stopped)} stopped` : ""}`;
  return (
    <Card title="Instances by type and zone" aside={<span class="muted">{summary}</span>}>
      {pools.length === 0 ? (
        <p class="empty">{totals ? "No instances are running." : "The stack does not say."}</p>
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
        <div class="pools" tabIndex={0}>
          <Table compact columns={["Type", "Zone", "Instances"]}>
            {pools.map(({ instance_type, availability_zone, lifecycle, count }) => (
              <tr key={instance_type + availability_zone + lifecycle}>
                <th scope="row">
                  {instance_type} {lifecycle === "on-demand" && <span class="chip">On-Demand</span>}
                </th>
                <td>{availability_zone}</td>
                <td>
                  <span class="meter">
                    <Bar share={count / most} tone="busy" /> {number(count)}
                  </span>
                </td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </Card>
  );
}

const ROLES: Readonly<Record<FleetStatus["role"], string>> = {
  serving: "Serving",
  candidate: "New",
  retiring: "Retiring",
};

export function Instances({ resource: { status } }: { resource: Resource }): VNode {
  const groups = [
    ...status.fleets.map((fleet) => ({ ...fleet, title: `${ROLES[fleet.role]}: ${fleet.id}` })),
    ...(status.kept ?? []).map((fleet) => ({ ...fleet, title: `Left running by ${fleet.id}` })),
  ];
  if (groups.length === 0) return <InstanceCard title="Instances" instances={[]} />;
  return (
    <>
      {groups.map(({ id, title, instances }) => (
        <InstanceCard key={id} title={title} instances={instances ?? []} />
      ))}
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
        <p class="empty">{instances.length > 0 ? "Nothing matches." : "It has no instances."}</p>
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
