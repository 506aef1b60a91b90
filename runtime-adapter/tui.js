// The integrity adapter for OpenCode V1 and V2. `integrity adapter install` rewrites this file.
// Code generated from runtime-adapter/js, which has the comments. DO NOT EDIT.


// js/toast.js
var TOAST_DELAYS_MS = [1e3, 3e3, 7e3];
var TOAST_MS = 15e3;

// js/tui.js
function setup(ctx) {
  async function show() {
    const { directory } = ctx.location ?? ctx.data.location.default();
    const { output } = await ctx.client.rpc.call({ rpcID: "integrity", method: "notice", input: {}, location: { directory } });
    if (output) ctx.ui.toast.show({ message: output, variant: "warning", duration: TOAST_MS });
  }
  const timers = TOAST_DELAYS_MS.map((delay) => setTimeout(() => show().catch(() => {
  }), delay));
  const stopListening = ctx.data.listen(({ details: { type, data } }) => {
    if (type === "rpc.integrity-gate.reason") ctx.ui.toast.show({ message: data.message, variant: "info", duration: TOAST_MS });
  });
  return () => {
    timers.forEach(clearTimeout);
    stopListening();
  };
}
var tui_default = { id: "integrity-notices", setup };
export {
  tui_default as default
};
