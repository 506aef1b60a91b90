/** @import { Untyped } from "../types.js" */
import { Client } from "../client.js";
import { COMMAND_DESCRIPTION, STATUS_DESCRIPTION } from "../messages.js";
import { registerV2Gate } from "./gate.js";
import { createLists } from "./lists.js";
import { createV2Notices } from "./notices.js";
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
    child.notices.skip(sessionID); // The report says all that a notice would.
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

  async function followEvents() {
    for await (const event of ctx.event.subscribe()) {
      if (child.closed) return;
      if (event.location && event.location.directory !== directory) continue;
      if (event.type === "plugin.updated") void lists.pluginsLoaded();
      // A command transform cannot list commands, so this is the only sign that one has changed.
      if (event.type === "command.updated") void lists.sync({ check: child.holding });
      await notices.onEvent(event).catch(() => {});
    }
  }

  await child.ask("check");
  await lists.register();
  await registerV2Gate(ctx, child, lists.isServerTool);
  const notices = await createV2Notices(ctx, child);
  await ctx.session.hook("prompt", async (/** @type {Untyped} */ event) => {
    await lists.beginTurn();
    await notices.onPrompt(event).catch(() => {});
  });
  for (const hook of ["context", "compaction", "generate", "title"]) {
    await ctx.session.hook(hook, async (/** @type {Untyped} */ request) => {
      await filterRequest(child, request);
      if (hook !== "context") return;
      for (const text of child.systemTexts()) request.system.push({ type: "text", text });
      await notices.onRequest(request.sessionID);
    });
  }
  followEvents().catch(() => {});
  return () => {
    child.close();
    return notices.onUnload();
  };
}
