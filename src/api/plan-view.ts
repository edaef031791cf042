import { etagWithImages } from "../commands/command.ts";
import { imageNotes } from "../commands/images.ts";
import type { Plan as Made } from "../commands/plan.ts";
import type { Images } from "../spec/index.ts";
import type { Ports } from "../store/ports.ts";
import { capacityView } from "./capacity-view.ts";
import { withChangesThatFit } from "./fit.ts";
import type { Plan } from "./model.ts";
import { placeView } from "./stack-view.ts";

export function planView(ports: Ports, { capacity, ...rest }: Made, images: Images): Plan {
  return withChangesThatFit({
    ...rest,
    notes: [...rest.notes, ...imageNotes(images, rest.changes)],
    capacity: capacityView(capacity),
    place: placeView(ports),
    images: images.size > 0 ? [...images].map(([parameter, ami]) => ({ parameter, ami })) : undefined,
    etag: etagWithImages(rest.etag, images),
  });
}
