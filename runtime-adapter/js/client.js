/** @import { Kind, PromptText, State, ToolCall, Untyped } from "./types.js" */
import path from "node:path";
import { findBinary, PLUGIN_FILE } from "./binary.js";
import { Connection } from "./connection.js";
import { fallbackState, fallbackText, fallbackVerdict } from "./fallback.js";
import { Notices } from "./notices.js";
import { strictestSettings } from "./settings.js";

const PROTOCOL = 2;
/** A child that keeps failing is started only for these, rather than timing out at every hook. */
const RETRYING_OPS = ["check", "turn", "command"];

/** What the hooks ask of the Go child. It starts one when needed, and falls back when there is none. */
export class Client {
  /** @type {State} */ state = { mode: "warn", gated: false, held: {} };
  /** @type {Record<string, (body: any) => Promise<unknown>>} */ services = {};
  /** @type {Connection | undefined} */ connection;
  /** What the child was told of OpenCode's lists, by op, which the next one must be told too. @type {Map<string, Untyped>} */
  reports = new Map();
  notices = new Notices(this);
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
        for (const [each, report] of this.reports) void this.connection.request(each, report);
      }
      return this.connection.request(op, body);
    } catch (error) {
      this.fail(error instanceof Error ? error.message : "it could not be started", true);
    }
  }

  /** @param {string} op @param {Untyped} body */
  async report(op, body) {
    if (this.reports.get(op) === body) return;
    this.reports.set(op, body);
    await this.ask(op, body);
  }

  /** Whether the mode holds anything back. */
  get holding() {
    return this.state.mode !== "warn";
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

  /** @param {string} cause @param {boolean} [noBinary] */
  fail(cause, noBinary = false) {
    const { directory, options } = this.greeting;
    const last = this.stateKnown ? this.state : { held: {}, ...strictestSettings(directory, options) };
    this.state = fallbackState(last, cause, noBinary && !this.stateKnown);
    if (this.failures++ === 0) this.notices.interruption = `integrity was interrupted and has restarted: ${cause}`;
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
    return Boolean(this.state.all || (kind === "mcp" && this.state.allServers) || this.state.held[kind]?.some(covers));
  }

  /** A server's command, or what starts it from its pinned packages. @param {string} server @param {string[]} command */
  pinned(server, command) {
    return Object.hasOwn(this.state.run ?? {}, server) ? [...(this.state.run?.[server] ?? []), ...command] : command;
  }

  /** What the model is told beside its instructions. */
  systemTexts() {
    return [this.state.rules, this.state.note].filter(Boolean);
  }

  /**
   * Throws, with words for the model, if the call must not run.
   * @param {ToolCall} call @param {boolean} [ofServer] whether the tool is an MCP server's @returns {Promise<Untyped | undefined>}
   */
  async before(call, ofServer = false) {
    const verdict = (await this.ask("before", call)) ?? fallbackVerdict(this.state, call, ofServer);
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

  /** Runs `/integrity`. @param {string} text @returns {Promise<string>} */
  async command(text) {
    return (await this.ask("command", { arguments: text }))?.text ?? this.state.notice?.join("\n");
  }

  async status() {
    return (await this.ask("status"))?.text ?? this.state.note;
  }
}
