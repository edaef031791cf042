/** The local API gives its simulator's URL in this header of every answer, which is how `spotkeeper sim` finds it. */
export const SIMULATOR_HEADER = "x-spotkeeper-simulator";
