/** @import { Untyped } from "../types.js" */
import { Client } from "../client.js";
import { COMMAND_DESCRIPTION, STATUS_DESCRIPTION } from "../messages.js";
import { registerV2Gate } from "./gate.js";
import { createLists } from "./lists.js";
import { filterRequest } from "./request.js";

/** OpenCode V2's entry point. @param {Untyped} ctx */
export async function setup(ctx) {
  if (!ctx.tool) return; // V1 calls this too, with a context that has no hooks.
  const { directory } = ctx.location;
  const child = new Client({ host: "v2", directory, options: ctx.options ?? {} });
  const lists = createLists(ctx, child, {
    tool: {
      name: "integrity_status",
      description: STATUS_DESCRIPTION,
      options: { codemode: false },
      input: { type: "object", properties: {} },
      execute: runStatus,
    },
    command: { name: "integrity", description: COMMAND_DESCRIPTION, execute: runCommand },
  });

  /** @returns {Promise<{content: string}>} */
  async function runStatus() {
    await lists.sync({ check: true });
    return { content: await child.status() };
  }

  /** @param {Untyped} invocation */
  async function runCommand({ sessionID, prompt }) {
    await lists.sync();
    const description = await child.command(prompt.text);
    await lists.sync();
    child.takeNotice();
    await ctx.session.synthetic({ sessionID, text: "The user ran /integrity.", description, resume: false });
  }

  /** @param {string} name */
  async function isStarting(name) {
    const status = /** @type {Untyped[]} */ ((await ctx.mcp.list()).data).find((server) => server.name === name)?.status.status;
    return status === "pending" || (status === "connected" && !lists.hasTools(name));
  }
  child.services.startServers = async (names) => {
    await lists.sync();
    const deadline = Date.now() + 30_000;
    for (const name of names) while ((await isStarting(name)) && Date.now() < deadline) await new Promise((done) => setTimeout(done, 100));
    await lists.sync();
  };

  /** @param {string} sessionID */
  async function showNotice(sessionID) {
    if (!child.unseenNotice() || (await ctx.session.get({ sessionID })).parentID) return;
    const description = child.takeNotice();
    if (description) await ctx.session.synthetic({ sessionID, text: child.state.note ?? "", description, resume: false });
  }

  async function followEvents() {
    for await (const event of ctx.event.subscribe()) {
      if (child.closed) return;
      if (event.location && event.location.directory !== directory) continue;
      if (event.type === "plugin.updated") void lists.moveLast();
      // A command transform cannot list commands, so this is the only sign that one has changed.
      if (event.type === "command.updated" && child.state.enforce) void lists.sync({ check: true });
    }
  }

  await child.ask("check");
  await lists.register();
  await ctx.session.hook("prompt", async (/** @type {Untyped} */ { sessionID }) => {
    await lists.moveLast();
    await lists.sync({ check: true });
    await showNotice(sessionID).catch(() => {});
  });
  for (const hook of ["context", "compaction", "generate", "title"]) {
    await ctx.session.hook(hook, async (/** @type {Untyped} */ request) => {
      await filterRequest(child, request);
      if (hook !== "context") return;
      if (child.state.note) request.system.push({ type: "text", text: child.state.note });
      await showNotice(request.sessionID).catch(() => {});
    });
  }
  await registerV2Gate(ctx, child);
  followEvents().catch(() => {});
  return () => child.close();
}
