// The plugin only translates hooks. One `integrity adapter serve` child decides; fallback.js stands in while there is none.
import { server } from "./v1/hooks.js";
import { setup } from "./v2/hooks.js";

export default { id: "integrity", server, setup };
