/** @import { Client } from "../client.js" */
/** @import { Untyped } from "../types.js" */
import { TOAST_DELAYS_MS, TOAST_MS } from "../toast.js";

/** `opencode run` has its server, and so this plugin, in its own process. @param {string[]} argv */
export const isHeadlessRun = (argv) => argv.includes("run") && !argv.some((word) => /^(--interactive|--mini|-i)$/.test(word));

/** Tells the user in V1. @param {Untyped} api V1's API client @param {Client} child */
export function createV1Notices(api, child) {
  const { notices } = child;
  const headless = isHeadlessRun(process.argv);
  /** The sessions in which a person writes. @type {Set<string>} */ const conversations = new Set();

  /** @param {string} message */
  function toast(message) {
    if (!message || child.closed || headless) return;
    api.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } }).catch(() => {});
  }
  function print() {
    const text = headless && notices.take("run");
    if (text) process.stderr.write(`${text}\n`);
  }

  return {
    onStart() {
      for (const delay of TOAST_DELAYS_MS) setTimeout(() => conversations.size === 0 && toast(notices.unseen()), delay).unref();
    },
    /** @param {Untyped} message @param {Untyped[]} parts */
    async onMessage({ id, sessionID }, parts) {
      if (headless) return print();
      if (!conversations.has(sessionID) && (await api.session.get({ path: { id: sessionID } })).data?.parentID) return;
      conversations.add(sessionID);
      const text = notices.take(sessionID);
      // The model never gets an ignored part. `run --attach` prints one that has ended.
      const part = { type: "text", text, ignored: true, time: { start: Date.now(), end: Date.now() } };
      if (text) parts.push({ id: `${parts.at(-1)?.id}0`, sessionID, messageID: id, ...part });
    },
    onRequest: print,
    /** What came up during a turn. The next message repeats it. @param {string} session */
    onIdle: (session) => (headless ? print() : conversations.has(session) && toast(notices.unseen(session))),
  };
}
