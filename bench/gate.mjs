// Times one verdict from JavaScript, and prints the median in nanoseconds and how many commands were denied.
// Usage: node gate.mjs safety-net|adapter MODULE COMMANDS_AS_JSON ROUNDS
import { pathToFileURL } from "node:url";

const [side, file, list, rounds] = process.argv.slice(2);
const loaded = await import(pathToFileURL(file).href);
const cwd = process.cwd();

/** @type {(command: string) => boolean | Promise<boolean>} */
let denies = (command) => loaded.checkCommand({ command, cwd }).kind === "deny";
/** @type {Record<string, any>} */ let hooks = {};
if (side === "adapter") {
  // The real plugin and its child, entered by the hook that OpenCode V1 calls.
  hooks = await loaded.default.server({ client: {}, directory: cwd });
  await hooks.config({});
  denies = (command) =>
    hooks["tool.execute.before"]({ tool: "bash", sessionID: "s", callID: "c" }, { args: { command } }).then(
      () => false,
      (/** @type {Error} */ error) => /^integrity (blocked|refuses)/.test(error.message),
    );
}

const times = [];
const denied = new Set();
for (let round = 0; round <= Number(rounds); round++) {
  for (const command of JSON.parse(list)) {
    const start = process.hrtime.bigint();
    const verdict = await denies(command);
    if (round > 0) times.push(Number(process.hrtime.bigint() - start)); // The first round warms up.
    if (verdict) denied.add(command);
  }
}
await hooks.dispose?.();
times.sort((a, b) => a - b);
console.log(times[times.length >> 1], denied.size);
