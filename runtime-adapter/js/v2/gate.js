/** @import { Client } from "../client.js" */
/** @import { Untyped } from "../types.js" */
import { messageText, rootSession } from "../conversation.js";
import { isReadOnly } from "../fallback.js";
import { serversIn } from "./lists.js";

/**
 * Puts V2's tool calls and permission requests to the child.
 * @param {Untyped} ctx @param {Client} child @param {(id: string) => boolean} isServerTool
 */
export async function registerV2Gate(ctx, child, isServerTool) {
  /** Running shell calls: `evaluate` is told only the pieces of a command. @type {Map<string, Untyped[]>} */
  const shells = new Map();
  /** @param {string} sessionID @param {Untyped} [call] */
  const keyOf = (sessionID, call) => `${sessionID} ${call?.messageID} ${call?.id}`;

  // The terminal's dialog leaves out a request's message, so the adapter's half there shows it as a toast.
  const terminal = await ctx.rpc.register({ id: "integrity-gate", methods: {}, events: { reason: { schema: { type: "object" } } } }, {});

  /** @param {string} id */
  async function serversOf(id) {
    if (!child.state.allowlist || !id.includes("_")) return [];
    const tool = /** @type {Untyped[]} */ (await ctx.tool.list()).find((each) => each.id === id);
    const names = /** @type {Untyped[]} */ ((await ctx.mcp.list()).data).map((each) => each.name);
    return serversIn(tool?.options?.namespace, names);
  }

  await ctx.tool.hook("execute.before", async (/** @type {Untyped} */ event) => {
    const { tool, input, sessionID, id } = event;
    const verdict = await child.before({ tool, input, session: sessionID, call: id, servers: await serversOf(tool) }, isServerTool(tool));
    if (tool !== "shell" || !child.state.gated) return;
    if (verdict?.forceDialog) await ctx.permission.assert({ sessionID, action: "shell", resources: [input.command] });
    const key = keyOf(sessionID, event);
    shells.set(key, [...(shells.get(key) ?? []), { event, checked: JSON.stringify(input), verdict: verdict?.forceDialog ? {} : verdict }]);
  });
  await ctx.tool.hook("execute.after", (/** @type {Untyped} */ event) => {
    if (event.tool === "shell") shells.delete(keyOf(event.sessionID, event));
  });
  await ctx.permission.hook("evaluate", async (/** @type {Untyped} */ request) => {
    const { action, sessionID, source } = request;
    if (!child.state.gated || request.effect === "deny") return;
    const calls = (action === "shell" && shells.get(keyOf(sessionID, source))) || [];
    // A later plugin may have rewritten the command.
    const unchanged = calls.length === 1 && calls[0].checked === JSON.stringify(calls[0].event.input);
    const resources = calls.length > 0 ? calls.map(({ event }) => event.input.command) : request.resources;
    const verdict = unchanged
      ? calls[0].verdict
      : await child.ask("permit", { action, resources, servers: await serversOf(action), workdir: calls[0]?.event.input.workdir });
    if (!verdict && !isReadOnly(action)) request.effect = "deny";
    if (verdict?.effect) request.effect = verdict.effect;
    if (verdict?.refuse) request.message = verdict.refuse;
    if (verdict?.reason) {
      request.message = verdict.reason;
      await terminal.events.emit("reason", { message: verdict.reason });
    }
  });

  child.services.conversation = async (id) => {
    const sessionID = await rootSession(id, (each) => ctx.session.get({ sessionID: each }));
    return /** @type {Untyped[]} */ (await ctx.session.context({ sessionID }))
      .filter(({ type }) => type === "user" || type === "assistant")
      .map(({ type, text, content }) => ({ role: type, text: text ?? messageText(content) }));
  };
  child.services.review = async ({ session, prompt, provider, model, agent }) => {
    const reviewer = /** @type {Untyped[]} */ ((await ctx.agent.list()).data).find(({ id }) => id === agent);
    if (!reviewer) throw new Error("no such agent");
    const messages = /** @type {Untyped[]} */ (await ctx.session.context({ sessionID: session }));
    // This sends no tools, and none of the project's instructions.
    const reply = await ctx.experimental.generate.text({
      prompt: [reviewer.system, prompt].filter(Boolean).join("\n\n"),
      model: model ? { providerID: provider, id: model } : (reviewer.model ?? messages.findLast((message) => message.model)?.model),
    });
    return reply.text;
  };
}
