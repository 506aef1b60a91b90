// Loads the adapter as OpenCode V1 does, and prints in nanoseconds what its start-up or a median tool call takes.
import { pathToFileURL } from "node:url";

const [plugin, what] = process.argv.slice(2);
const { default: adapter } = await import(pathToFileURL(plugin).href);

/** @param {() => Promise<unknown>} work */
async function timed(work) {
  const start = process.hrtime.bigint();
  await work();
  return Number(process.hrtime.bigint() - start);
}

const hooks = await adapter.server({ client: {}, directory: process.cwd() }, { mode: "enforce" });
const times = [await timed(() => hooks.config({}))];
// In enforce this is refused unless the child is up.
const call = () =>
  hooks["tool.execute.before"]({ tool: "bash", sessionID: "s", callID: "c" }, { args: { command: "git status" } });
await call();
if (what === "call") for (let i = 0; i < 1000; i++) times[i] = await timed(call);
await hooks.dispose();
console.log(times.sort((a, b) => a - b)[times.length >> 1]);
