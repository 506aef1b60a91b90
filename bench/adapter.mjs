// Loads the adapter as OpenCode V1 does, and prints in nanoseconds what its start-up or a median tool call takes.
// With "check" it times that command instead, started as the adapter starts its child.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";

const [plugin, what] = process.argv.slice(2);
const { default: adapter } = await import(pathToFileURL(plugin).href);

/** @param {() => Promise<unknown>} work */
async function timed(work) {
  const start = process.hrtime.bigint();
  await work();
  return Number(process.hrtime.bigint() - start);
}

if (what === "check") {
  const time = await timed(async () => {
    const [code] = await once(spawn("integrity", ["check"], { stdio: ["pipe", "pipe", "ignore"] }), "exit");
    if (code !== 0) throw new Error(`check exited with ${code}`);
  });
  console.log(time);
  process.exit();
}

const hooks = await adapter.server({ client: {}, directory: process.cwd() }, { mode: "enforce" });
const times = [await timed(() => hooks.config({}))];
// In enforce this is refused unless the child is up.
const call = () => hooks["tool.execute.before"]({ tool: "bash", sessionID: "s", callID: "c" }, { args: { command: "git status" } });
await call();
if (what === "call") for (let i = 0; i < 1000; i++) times[i] = await timed(call);
await hooks.dispose();
console.log(times.sort((a, b) => a - b)[times.length >> 1]);
