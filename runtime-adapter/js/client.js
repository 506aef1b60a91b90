/** @import { Kind, PromptText, State, ToolCall, Untyped } from "./types.js" */
import path from "node:path";
import { findBinary, PLUGIN_FILE } from "./binary.js";
import { Connection } from "./connection.js";
import { fallbackState, fallbackText, fallbackVerdict } from "./fallback.js";
import { strictestSettings } from "./settings.js";

const PROTOCOL = 2;
/** A child that keeps failing is started only for these, rather than timing out at every hook. */
const RETRYING_OPS = ["check", "turn", "command"];

/** What the hooks ask of the Go child. It starts one when needed, and falls back when there is none. */
export class Client {
  /** @type {State} */ state = { enforce: false, gated: false, held: {} };
  /** @type {Record<string, (body: any) => Promise<unknown>>} */ services = {};
  /** @type {Connection | undefined} */ connection;
  /** The lines of the notice that the user has seen. @type {Set<string>} */ shown = new Set();
  /** A failure that the user has not heard of, kept because the next child may start before the next turn. */
  interruption = "";
  binary = "";
  failures = 0;
  stateKnown = false;
  closed = false;

  /** @param {{host: string, directory: string, options: Untyped, socket?: string, loaded?: Untyped}} greeting */
  constructor(greeting) {
    this.greeting = greeting;
  }

  /** Resolves to the child's reply, or to undefined with `state` saying why not. @param {string} op @param {Untyped} [body] */
  async ask(op, body = {}) {
    if (this.closed || (!this.connection && this.failures > 1 && !RETRYING_OPS.includes(op))) return;
    try {
      if (!this.connection) {
        this.binary = findBinary(this.greeting.directory);
        this.connection = new Connection(this.binary, this);
        this.connection.send({ protocol: PROTOCOL, plugin: PLUGIN_FILE, held: this.state.held, ...this.greeting });
      }
      return this.connection.request(op, body);
    } catch (error) {
      this.fail(error instanceof Error ? error.message : "it could not be started");
    }
  }

  /** @param {{id?: number, state?: State}} message */
  onMessage({ id, state }) {
    if (state) [this.state, this.stateKnown] = [state, true];
    if (id) this.failures = 0;
  }

  onExit() {
    this.disconnect();
    setTimeout(() => this.connection || this.ask("check"), 1000).unref(); // V1's relays need a child even between turns.
  }

  /** @param {string} cause */
  fail(cause) {
    const { directory, options } = this.greeting;
    this.state = fallbackState(this.stateKnown ? this.state : { held: {}, ...strictestSettings(directory, options) }, cause);
    if (this.failures++ === 0) this.interruption = `integrity was interrupted and has restarted: ${cause}`;
    this.connection?.process.kill("SIGKILL");
    this.disconnect();
  }

  disconnect() {
    this.connection?.close();
    this.connection = undefined;
  }

  close() {
    this.closed = true;
    this.disconnect();
  }

  /** A held name may be a folder, which stands for all in it. @param {Kind} kind @param {string} name */
  holds(kind, name) {
    const covers = (/** @type {string} */ held) => name === held || (path.isAbsolute(held) && name.startsWith(held + path.sep));
    return Boolean(this.state.all || this.state.held[kind]?.some(covers));
  }

  unseenNotice() {
    const lines = this.state.notice ?? [];
    if (lines.length === 0) this.shown.clear();
    const unseen = lines.filter((line) => !this.shown.has(line));
    if (this.interruption && this.failures === 0) unseen.push(this.interruption);
    return unseen.length > 0 ? [...unseen, this.state.advice ?? ""].join("\n").trim() : "";
  }

  /** Returns the unseen notice, which from now on counts as seen. */
  takeNotice() {
    const notice = this.unseenNotice();
    this.interruption = "";
    for (const line of this.state.notice ?? []) this.shown.add(line);
    return notice;
  }

  /** Throws, with words for the model, if the call must not run. @param {ToolCall} call @returns {Promise<Untyped | undefined>} */
  async before(call) {
    const verdict = (await this.ask("before", call)) ?? fallbackVerdict(this.state, call);
    if (verdict?.refuse) throw new Error(verdict.refuse);
    return verdict;
  }

  /**
   * Filters texts that are bound for the model.
   * @param {PromptText[]} texts @param {Untyped[]} [heldSkills] @returns {Promise<string[]>}
   */
  async filter(texts, heldSkills) {
    const reply = texts.length > 0 ? await this.ask("texts", { texts, heldSkills }) : undefined;
    return reply?.texts ?? texts.map((text) => fallbackText(this.state, text));
  }

  /** Runs `/integrity`, whose report says all that a notice would. @param {string} text @returns {Promise<string>} */
  async command(text) {
    const report = (await this.ask("command", { arguments: text }))?.text ?? this.state.notice?.join("\n");
    this.takeNotice();
    return report;
  }

  async status() {
    return (await this.ask("status"))?.text ?? this.state.note;
  }
}
