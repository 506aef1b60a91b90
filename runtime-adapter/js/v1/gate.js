/** @import { Client } from "../client.js" */
/** @import { Untyped } from "../types.js" */
import { messageText, rootSession } from "../conversation.js";
import { idPart } from "../names.js";
import { TOAST_MS } from "../toast.js";

/**
 * Puts V1's tool calls to the child. Only a permission rule opens a dialog there, so the child
 * gives each agent rules that ask, and the dialog of a call that it allows is answered here.
 * @param {Untyped} api V1's API client @param {Client} child @param {() => Untyped} config
 */
export function createV1Gate(api, child, config) {
  /** Each session's latest prompt, for its agent and model. @type {Map<string, Untyped>} */ const prompts = new Map();
  /** The permission that a running call is allowed, or "" if it must ask. @type {Map<string, string>} */ const allowed = new Map();
  /** Why a running call must ask. @type {Map<string, string>} */ const reasons = new Map();

  child.services.conversation = async (session) => {
    const id = await rootSession(session, async (each) => (await api.session.get({ path: { id: each } })).data);
    const { data } = await api.session.messages({ path: { id } });
    return data.map((/** @type {Untyped} */ { info, parts }) => ({ role: info.role, text: messageText(parts) }));
  };
  child.services.review = async ({ session, prompt, provider, model, agent, timeoutMs }) => {
    const sessionModel = config().agent?.[agent]?.model ? undefined : prompts.get(session)?.model;
    const { data } = await api.session.create({ body: { parentID: session, title: "integrity review" } });
    const path = { id: data.id };
    const timer = setTimeout(() => api.session.abort({ path }).catch(() => {}), timeoutMs);
    try {
      const chosen = model ? { providerID: provider, modelID: model } : sessionModel;
      const body = { agent, model: chosen, tools: { "*": false }, parts: [{ type: "text", text: prompt }] };
      const reply = (await api.session.prompt({ path, body })).data;
      return reply.info.error ? "" : messageText(reply.parts);
    } finally {
      clearTimeout(timer);
      prompts.delete(path.id);
      await api.session.delete({ path });
    }
  };

  return {
    /** @param {Untyped} message */
    onPrompt: ({ sessionID, agent, model }) => prompts.set(sessionID, { agent, model }),
    /** @param {Untyped} call @param {Untyped} input */
    async before({ tool, sessionID, callID }, input) {
      const agent = prompts.get(sessionID)?.agent ?? "build";
      const [servers, rules] = [config().mcp, config().agent?.[agent]?.permission].map((each) => Object.keys(each ?? {}));
      const ofServer = servers.some((name) => tool.startsWith(`${idPart(name)}_`));
      const verdict = await child.before({ tool, input, session: sessionID, call: callID, servers, agent, rules }, ofServer);
      if (verdict?.prefix) input.command = verdict.prefix + input.command;
      const key = `${sessionID} ${callID}`;
      if (verdict?.reason) reasons.set(key, verdict.reason);
      if (verdict?.permission) allowed.set(key, verdict.effect === "allow" && allowed.get(key) !== "" ? verdict.permission : "");
    },
    /** @param {Untyped} call */
    after({ sessionID, callID }) {
      for (const calls of [allowed, reasons]) calls.delete(`${sessionID} ${callID}`);
    },
    /** @param {Untyped} dialog */
    async onDialog({ id, sessionID, permission, always, tool }) {
      // V1 remembers these patterns on "always", and they would then outrank every rule, denies too.
      if (child.greeting.loaded?.allowlist) always.length = 0;
      const key = `${sessionID} ${tool?.callID}`;
      // The dialog has no room for a plugin's text.
      const message = reasons.get(key);
      if (reasons.delete(key)) api.tui.showToast({ body: { message, variant: "info", duration: TOAST_MS } }).catch(() => {});
      if (allowed.get(key) !== permission) return;
      await api.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body: { response: "once" } });
    },
  };
}
