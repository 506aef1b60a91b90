// V2 lets a plugin of its server show nothing before a conversation begins. This one runs in the terminal interface.
/** @import { Untyped } from "./types.js" */
import { TOAST_DELAYS_MS, TOAST_MS } from "./toast.js";

/** @param {Untyped} ctx */
function setup(ctx) {
  async function show() {
    const { directory } = ctx.location ?? ctx.data.location.default();
    const { output } = await ctx.client.rpc.call({ rpcID: "integrity", method: "notice", input: {}, location: { directory } });
    if (output) ctx.ui.toast.show({ message: output, variant: "warning", duration: TOAST_MS });
  }
  const timers = TOAST_DELAYS_MS.map((delay) => setTimeout(() => show().catch(() => {}), delay));
  const stopListening = ctx.data.listen((/** @type {Untyped} */ { details: { type, data } }) => {
    if (type === "rpc.integrity-gate.reason") ctx.ui.toast.show({ message: data.message, variant: "info", duration: TOAST_MS });
  });
  return () => {
    timers.forEach(clearTimeout);
    stopListening();
  };
}

export default { id: "integrity-notices", setup };
