/** @import { State, Untyped } from "./types.js" */
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { createInterface } from "node:readline";

/** A working child writes a line every second, however long its work takes. */
const SILENT_SECONDS = 5;

/**
 * @typedef {object} Listener
 * @property {Record<string, (body: any) => Promise<unknown>>} services what the child may ask of OpenCode, by name
 * @property {(message: {id?: number, state?: State}) => void} onMessage
 * @property {(cause: string, noBinary?: boolean) => void} fail
 * @property {() => void} onExit the process ended while it owed no reply
 */

/** One child process and the JSON lines to and from it. Once closed, it tells its listener nothing more. */
export class Connection {
  /** @type {Map<number, (reply?: Untyped) => void>} */ pending = new Map();
  lastID = 0;
  silentSeconds = 0;
  open = true;

  /** @param {string} binary @param {Listener} listener */
  constructor(binary, listener) {
    this.listener = listener;
    this.process = spawn(binary, ["adapter", "serve"], { cwd: homedir(), stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    this.process.on("error", () => this.open && listener.fail("its binary could not be started; check INTEGRITY_BIN and PATH", true));
    this.process.on(
      "close",
      () => this.open && (this.pending.size > 0 ? listener.fail("its process ended unexpectedly") : listener.onExit()),
    );
    this.process.stdin.on("error", () => {}); // "close" follows.
    createInterface({ input: this.process.stdout }).on("line", (line) => this.open && this.receive(line));
    // Counting ticks, not time, keeps a suspended laptop or a busy event loop from looking like a hang.
    this.watchdog = setInterval(() => {
      this.silentSeconds = this.pending.size > 0 ? this.silentSeconds + 1 : 0;
      if (this.silentSeconds > SILENT_SECONDS) listener.fail("its process stopped answering");
    }, 1000).unref();
  }

  /** @param {Untyped} message */
  send(message) {
    if (this.open) this.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** @param {string} op @param {Untyped} body @returns {Promise<Untyped | undefined>} undefined if the connection closes first */
  request(op, body) {
    const id = ++this.lastID;
    this.send({ id, op, body });
    return new Promise((resolve) => this.pending.set(id, resolve));
  }

  /** @param {string} line */
  receive(line) {
    this.silentSeconds = 0;
    try {
      const { id, body, state, fatal, question, op } = JSON.parse(line);
      if (fatal) return this.listener.fail(fatal);
      this.listener.onMessage({ id, state });
      if (question) this.answer(question, op, body).catch((error) => this.send({ answer: question, error: String(error) }));
      this.pending.get(id)?.(body ?? {});
      this.pending.delete(id);
    } catch {
      this.listener.fail("its binary does not speak this adapter's protocol; run `integrity adapter install` again");
    }
  }

  /** @param {number} question @param {string} op @param {unknown} body */
  async answer(question, op, body) {
    this.send({ answer: question, body: (await this.listener.services[op](body)) ?? null });
  }

  /** The child exits when its input ends. */
  close() {
    this.open = false;
    clearInterval(this.watchdog);
    this.process.stdin?.end();
    for (const resolve of this.pending.values()) resolve();
  }
}
