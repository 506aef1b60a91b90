/** @import { Client } from "../client.js" */
/** @import { Untyped } from "../types.js" */
import { existsSync } from "node:fs";
import path from "node:path";
import { PLUGIN_FILE } from "../binary.js";
import { REMOVED, switchedOff } from "../messages.js";
import { switchedOffIn } from "../settings.js";

/** The permission whose request carries a notice. */
export const NOTICE_ACTION = "integrity";
const ANSWER_MS = 5000;

/**
 * Tells the user in V2. A message that is posted into a running turn would make the model answer it, so that is done only
 * before a turn or after it. `opencode run` prints no such message, but it does print the permission requests that it rejects.
 * @param {Untyped} ctx @param {Client} child
 */
export async function createV2Notices(ctx, child) {
  const { notices } = child;
  /** The sessions in which a person writes. @type {Map<string, {headless: boolean}>} */ const conversations = new Map();
  /** The sessions whose notice has reached the client as a request. @type {Set<string>} */ const asked = new Set();

  /** @param {string} sessionID @param {string} description */
  async function post(sessionID, description) {
    // The model gets the text, and some providers refuse an empty one.
    if (description) await ctx.session.synthetic({ sessionID, text: "integrity showed the user a notice.", description, resume: false });
  }

  /**
   * Reports whether the text was printed. With `--auto` it is not: the request is approved in silence.
   * @param {string} sessionID @param {string} text
   */
  async function print(sessionID, text) {
    const timer = setTimeout(() => withdraw(sessionID).catch(() => {}), ANSWER_MS);
    const rejected = await ctx.permission.assert({ sessionID, action: NOTICE_ACTION, resources: [`\n${text}\n`] }).then(
      () => false,
      () => true,
    );
    clearTimeout(timer);
    return asked.delete(sessionID) && rejected;
  }
  /** @param {string} sessionID */
  async function withdraw(sessionID) {
    asked.delete(sessionID);
    const open = await ctx.permission.list({ sessionID });
    for (const { id, action } of open.data ?? open)
      if (action === NOTICE_ACTION) await ctx.permission.reply({ sessionID, requestID: id, decision: "reject", message: "unanswered" });
  }

  await ctx.permission.hook("evaluate", (/** @type {Untyped} */ request) => {
    if (request.action !== NOTICE_ACTION) return;
    request.effect = "ask";
    asked.add(request.sessionID);
  });
  // The terminal interface's half of the adapter asks for this at start-up.
  const notice = async () => (conversations.size > 0 ? "" : notices.unseen());
  await ctx.rpc.register({ id: "integrity", methods: { notice: { input: {}, output: { type: "string" } } }, events: {} }, { notice });

  return {
    /** @param {Untyped} event */
    async onPrompt({ sessionID, prompt }) {
      if (!conversations.has(sessionID) && (await ctx.session.get({ sessionID })).parentID) return;
      // Only `run` sends a list of files and none of agents.
      const headless = Boolean(prompt?.files && !prompt.agents);
      conversations.set(sessionID, { headless });
      if (!headless) await post(sessionID, notices.take(sessionID));
    },
    /** Fails a headless run in `enforce` that cannot be told what is held back. @param {string} sessionID */
    async onRequest(sessionID) {
      const conversation = conversations.get(sessionID);
      const text = conversation?.headless && notices.unseen(sessionID);
      if (!text) return;
      if (await print(sessionID, text)) return void notices.take(sessionID);
      if (child.state.mode === "enforce" && child.state.notice) throw new Error(text);
      conversation.headless = false; // The conversation itself gets the notice once the turn has ended.
    },
    /** @param {Untyped} event */
    async onEvent({ type, data }) {
      const conversation = conversations.get(data?.sessionID);
      if (conversation?.headless === false && /^session\.execution\.(succeeded|failed|interrupted)$/.test(type))
        await post(data.sessionID, notices.take(data.sessionID));
    },
    /** V2 unloads a plugin whose file is gone, or that a config switches off. A checkout can do either. */
    async onUnload() {
      const config = switchedOffIn(ctx.location.directory);
      const text = existsSync(PLUGIN_FILE) ? config && switchedOff(path.basename(config)) : REMOVED;
      if (!text) return;
      for (const sessionID of conversations.keys()) await post(sessionID, text).catch(() => {});
    },
  };
}
