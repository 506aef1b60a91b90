/** @import { State } from "./types.js" */

/** Keeps track of what each conversation has been told. */
export class Notices {
  /** The lines that each conversation has seen. @type {Map<string, Set<string>>} */ shown = new Map();
  /** A failure that the user has not heard of, kept because the next child may start before the next turn. */
  interruption = "";

  /** @param {{state: State, failures: number, ask: (op: string) => Promise<unknown>}} child */
  constructor(child) {
    this.child = child;
  }

  /** What a conversation has not been told. With none, that is all. @param {string} [session] */
  unseen(session = "") {
    const { notice = [], news = [], advice = "" } = this.child.state;
    if (notice.length === 0) this.shown.clear();
    const lines = notice.filter((line) => !this.shown.get(session)?.has(line));
    if (this.interruption && this.child.failures === 0) lines.push(this.interruption);
    return [...lines, lines.length > 0 ? advice : "", ...news].filter(Boolean).join("\n");
  }

  /** Returns that, and from now on counts it as told. @param {string} session */
  take(session) {
    const text = this.unseen(session);
    this.skip(session);
    if (this.child.state.news) void this.child.ask("told");
    this.child.state.news = undefined;
    return text;
  }

  /** Counts the notice as told, but not the news. @param {string} session */
  skip(session) {
    this.interruption = "";
    this.shown.set(session, new Set([...(this.shown.get(session) ?? []), ...(this.child.state.notice ?? [])]));
  }
}
