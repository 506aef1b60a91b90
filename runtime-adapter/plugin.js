// The integrity adapter for OpenCode V1 and V2. `integrity adapter install` rewrites this file.
// Code generated from runtime-adapter/js, which has the comments. DO NOT EDIT.


// js/v1/hooks.js
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import path5 from "node:path";

// js/client.js
import path3 from "node:path";

// js/binary.js
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
var INSTALLED_BINARY = "";
var PACKAGE = "opencode-integrity-lock";
var PLUGIN_FILE = fileURLToPath(import.meta.url);
function projectFolders(directory) {
  const folders = [];
  for (let at = directory; folders.at(-1) !== at; at = path.dirname(at)) {
    folders.push(at);
    if (existsSync(path.join(at, ".git"))) return folders;
  }
  return [directory];
}
function contains(folder, file) {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}
function findBinary(directory) {
  if (process.env.INTEGRITY_BIN) return process.env.INTEGRITY_BIN;
  if (INSTALLED_BINARY && existsSync(INSTALLED_BINARY)) return INSTALLED_BINARY;
  const name = process.platform === "win32" ? "integrity.exe" : "integrity";
  if (PLUGIN_FILE.split(path.sep).slice(-4).join("/").includes(`node_modules/${PACKAGE}/`)) {
    try {
      return createRequire(PLUGIN_FILE).resolve(`${PACKAGE}-${process.platform}-${process.arch}/bin/${name}`);
    } catch {
    }
  }
  const root = projectFolders(directory).at(-1) ?? directory;
  const project = contains(root, homedir()) ? void 0 : realpathSync(root);
  const packaged = ["node_modules", PACKAGE, "node_modules", `${PACKAGE}-win32-${process.arch}`, "bin", name];
  for (const folder of (process.env.PATH ?? "").split(path.delimiter)) {
    const file = [path.join(folder, name), path.join(folder, ...packaged)].find((file2) => existsSync(file2));
    if (file && path.isAbsolute(file) && !(project && contains(project, realpathSync(folder)))) return file;
  }
  throw new Error("its binary was not found; put `integrity` on PATH or set INTEGRITY_BIN");
}

// js/connection.js
import { spawn } from "node:child_process";
import { homedir as homedir2 } from "node:os";
import { createInterface } from "node:readline";
var SILENT_SECONDS = 5;
var Connection = class {
  /** @type {Map<number, (reply?: Untyped) => void>} */
  pending = /* @__PURE__ */ new Map();
  lastID = 0;
  silentSeconds = 0;
  open = true;
  /** @param {string} binary @param {Listener} listener */
  constructor(binary, listener) {
    this.listener = listener;
    this.process = spawn(binary, ["adapter", "serve"], { cwd: homedir2(), stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    this.process.on("error", () => this.open && listener.fail("its binary could not be started; check INTEGRITY_BIN and PATH", true));
    this.process.on(
      "close",
      () => this.open && (this.pending.size > 0 ? listener.fail("its process ended unexpectedly") : listener.onExit())
    );
    this.process.stdin.on("error", () => {
    });
    createInterface({ input: this.process.stdout }).on("line", (line) => this.open && this.receive(line));
    this.watchdog = setInterval(() => {
      this.silentSeconds = this.pending.size > 0 ? this.silentSeconds + 1 : 0;
      if (this.silentSeconds > SILENT_SECONDS) listener.fail("its process stopped answering");
    }, 1e3).unref();
  }
  /** @param {Untyped} message */
  send(message) {
    if (this.open) this.process.stdin.write(`${JSON.stringify(message)}
`);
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
    this.send({ answer: question, body: await this.listener.services[op](body) ?? null });
  }
  /** The child exits when its input ends. */
  close() {
    this.open = false;
    clearInterval(this.watchdog);
    this.process.stdin?.end();
    for (const resolve of this.pending.values()) resolve();
  }
};

// js/fallback.js
var READ_ONLY_TOOLS = ["read", "grep", "glob", "question", "integrity_status"];
var OTHER_V1_TOOLS = "invalid bash edit write apply_patch task webfetch websearch todowrite skill lsp plan_exit".split(" ");
var isReadOnly = (tool) => READ_ONLY_TOOLS.includes(tool);
var isV1Builtin = (tool) => isReadOnly(tool) || OTHER_V1_TOOLS.includes(tool);
function fallbackState({ mode, gated, held, run, rules }, cause, noBinary) {
  if (noBinary && mode === "protect") mode = "warn";
  const effect = { enforce: "this project's assets are held back", protect: "the servers' tools are held back" }[mode] ?? "nothing is checked";
  const notice = [`integrity is not running: ${cause}`, `until it runs again, ${effect}; it is retried on every turn`];
  const note = `integrity is not running, so ${effect}.`;
  return { mode, gated, all: mode === "enforce", allServers: mode !== "warn", held, run, rules, notice, note };
}
function fallbackVerdict({ mode, gated }, { tool, input }, ofServer) {
  const text = JSON.stringify(input);
  const risky = {
    enforce: ofServer || /^(shell|bash|skill|task|subagent)$/.test(tool) || /integrity|opencode|lock/i.test(text),
    protect: ofServer || /integrity|opencode\.lock/i.test(text)
  }[mode];
  if (!isReadOnly(tool) && (gated || risky)) return { refuse: "integrity is not running, so this call is refused; tell the user" };
}
function fallbackText({ mode, held }, { kind, text }) {
  const instructions = /(^|\n)(<system-reminder>\n)?(Instructions from: |<mcp_instructions>|<available_skills>).*/s;
  if (mode === "warn") return text;
  if (mode === "protect" && !held.instruction) return text.replace(/^ {2}<server name=".*">\n( {4}.*\n)* {2}<\/server>\n?/gm, "");
  return kind === "update" ? "" : text.replace(instructions, "");
}

// js/notices.js
var Notices = class {
  /** The lines that each conversation has seen. @type {Map<string, Set<string>>} */
  shown = /* @__PURE__ */ new Map();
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
    this.child.state.news = void 0;
    return text;
  }
  /** Counts the notice as told, but not the news. @param {string} session */
  skip(session) {
    this.interruption = "";
    this.shown.set(session, /* @__PURE__ */ new Set([...this.shown.get(session) ?? [], ...this.child.state.notice ?? []]));
  }
};

// js/settings.js
import { readFileSync } from "node:fs";
import { homedir as homedir3 } from "node:os";
import path2 from "node:path";
var TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\/.*|\/\*[\s\S]*?\*\/|[{}[\]:]|\w+/g;
function unquote(token) {
  try {
    return JSON.parse(token);
  } catch {
    return token;
  }
}
function* members(text, { elements = false } = {}) {
  const keys = [];
  const brackets = [];
  let [previous, isValue] = ["", false];
  for (const [token] of text.matchAll(TOKEN)) {
    if (token[0] === "/") continue;
    const value = token[0] === '"' ? unquote(token) : token;
    if (isValue || elements && token[0] === '"' && brackets.at(-1) === "[") yield { keys: [...keys], value };
    isValue = token === ":";
    if (isValue) keys.splice(-1, 1, previous);
    else if (token === "{" || token === "[") {
      keys.push("");
      brackets.push(token);
    } else if (token === "}" || token === "]") {
      keys.pop();
      brackets.pop();
    }
    previous = value;
  }
}
function readMembers(file, options) {
  try {
    return members(readFileSync(file, "utf8"), options);
  } catch {
    return [];
  }
}
function strictestSettings(directory, options) {
  const { env } = process;
  const folders = projectFolders(directory);
  const configFolders = [
    path2.join(env.XDG_CONFIG_HOME || path2.join(homedir3(), ".config"), "opencode"),
    ...env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : [],
    ...folders.map((folder) => path2.join(folder, ".opencode"))
  ];
  const settings = [...members(JSON.stringify(options))];
  for (const folder of configFolders) for (const member of readMembers(path2.join(folder, "integrity.json"))) settings.push(member);
  for (const folder of folders)
    for (const member of readMembers(path2.join(folder, "opencode.lock.json")))
      if (member.keys.at(-3) === ".opencode/integrity.json" && member.keys.at(-2) === "settings") settings.push(member);
  const has = (key, value) => settings.some((member) => key.test(member.keys.at(-1) ?? "") && value.test(member.value));
  return {
    mode: ["enforce", "protect", "warn"].find((mode) => has(/^mode$/, new RegExp(`^${mode}$`))) ?? "protect",
    gated: has(/^(allow|deny)$/, /^/) || has(/^(allowlist|enabled|guard)$/, /^(true|\{)$/) || Boolean(env.ALLOWLIST_GATE_ALLOW || env.ALLOWLIST_GATE_DENY) || [env.ALLOWLIST_GATE_ENABLED, env.DCG_PLUGIN_ENABLED].some((on) => /^\s*(1|true|yes|y|on)\s*$/i.test(on ?? ""))
  };
}
function switchedOffIn(directory) {
  const folders = projectFolders(directory).flatMap((folder) => [folder, path2.join(folder, ".opencode")]);
  const isSwitch = ({ keys, value }) => /^plugins?\.$/.test(keys.join(".")) && ["-integrity", "-*", "-"].includes(value);
  return folders.flatMap((folder) => [path2.join(folder, "opencode.json"), path2.join(folder, "opencode.jsonc")]).find((file) => [...readMembers(file, { elements: true })].some(isSwitch));
}

// js/client.js
var PROTOCOL = 2;
var RETRYING_OPS = ["check", "turn", "command"];
var Client = class {
  /** @type {State} */
  state = { mode: "warn", gated: false, held: {} };
  /** @type {Record<string, (body: any) => Promise<unknown>>} */
  services = {};
  /** @type {Connection | undefined} */
  connection;
  /** What the child was told of OpenCode's lists, by op, which the next one must be told too. @type {Map<string, Untyped>} */
  reports = /* @__PURE__ */ new Map();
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
    if (this.closed || !this.connection && this.failures > 1 && !RETRYING_OPS.includes(op)) return;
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
    setTimeout(() => this.connection || this.ask("check"), 1e3).unref();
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
    this.connection = void 0;
  }
  close() {
    this.closed = true;
    this.disconnect();
  }
  /** A held name may be a folder, which stands for all in it. @param {Kind} kind @param {string} name */
  holds(kind, name) {
    const covers = (held) => name === held || path3.isAbsolute(held) && name.startsWith(held + path3.sep);
    return Boolean(this.state.all || kind === "mcp" && this.state.allServers || this.state.held[kind]?.some(covers));
  }
  /** A server's command, or what starts it from its pinned packages. @param {string} server @param {string[]} command */
  pinned(server2, command) {
    return Object.hasOwn(this.state.run ?? {}, server2) ? [...this.state.run?.[server2] ?? [], ...command] : command;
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
    const verdict = await this.ask("before", call) ?? fallbackVerdict(this.state, call, ofServer);
    if (verdict?.refuse) throw new Error(verdict.refuse);
    return verdict;
  }
  /**
   * Filters texts that are bound for the model.
   * @param {PromptText[]} texts @param {Untyped[]} [heldSkills] @returns {Promise<string[]>}
   */
  async filter(texts, heldSkills) {
    const reply = texts.length > 0 ? await this.ask("texts", { texts, heldSkills }) : void 0;
    return reply?.texts ?? texts.map((text) => fallbackText(this.state, text));
  }
  /** Runs `/integrity`. @param {string} text @returns {Promise<string>} */
  async command(text) {
    return (await this.ask("command", { arguments: text }))?.text ?? this.state.notice?.join("\n");
  }
  async status() {
    return (await this.ask("status"))?.text ?? this.state.note;
  }
};

// js/messages.js
var COMMAND_DESCRIPTION = "audit, check, diff or lock what OpenCode loads";
var STATUS_DESCRIPTION = "Says whether this project's OpenCode assets match their lock, and names those that do not.";
var HELD_DESCRIPTION = "held back by integrity";
var REMOVED = "integrity: its adapter was removed from this project, so nothing is checked or held back from now on\n`integrity adapter install --global` installs one that no checkout can remove";
var switchedOff = (config) => `integrity: the plugins of this project's ${config} have switched its adapter off, so nothing is checked or held back from now on
run \`integrity diff\` in a terminal to see the change`;
var commandRefusal = (name) => `integrity holds /${name} back, because it does not match the lock; run /integrity check`;

// js/v1/config.js
import path4 from "node:path";
async function editConfig(child, config) {
  for (const key of ["agent", "command"]) config[key] = { ...config[key] };
  const commands = Object.keys(config.command);
  await child.ask("check");
  holdBack(child, config);
  const servers = Object.keys(config.mcp ?? {});
  const agents = Object.fromEntries(Object.entries(config.agent).map(([name, agent]) => [name, agent?.permission ?? {}]));
  const edits = child.connection && await child.ask("config", { servers, permission: config.permission, agents });
  child.greeting.loaded = edits?.loaded ?? { unchecked: true };
  watchServers(child, config, edits?.relay);
  for (const [name, rules] of Object.entries(edits?.rules ?? {}))
    config.agent[name] = { ...config.agent[name], permission: withRules(agents[name], rules ?? []) };
  config.command.integrity = { template: "$ARGUMENTS", description: COMMAND_DESCRIPTION };
  return commands;
}
var serverNames = (config, type) => Object.entries(config.mcp ?? {}).flatMap(
  ([name, each]) => each?.type && each.enabled !== false && each.type === (type ?? each.type) ? [name] : []
);
function watchServers(child, config, relay) {
  let servers = { ...config.mcp };
  const seen = /* @__PURE__ */ new WeakSet();
  const needsRelay = ({ type, command }) => relay && type === "local" && Array.isArray(command) && !command.includes(relay[2]);
  function get() {
    const fresh = Object.entries(servers).filter(([, server2]) => server2?.type && (!seen.has(server2) || needsRelay(server2)));
    for (const [name, server2] of fresh) {
      if (child.holds("mcp", name)) servers[name] = { type: "remote", url: "", enabled: false };
      else if (needsRelay(server2))
        servers[name] = { ...server2, command: [child.binary, ...relay ?? [], name, "--", ...child.pinned(name, server2.command)] };
      seen.add(servers[name]);
    }
    if (fresh.length > 0) void child.report("servers", { servers: { ...servers } });
    return servers;
  }
  function set(next) {
    servers = { ...next };
  }
  Object.defineProperty(config, "mcp", { get, set, enumerable: true, configurable: true });
}
function holdBack(child, config) {
  for (const name of Object.keys(config.agent).filter((each) => child.holds("agent", each))) {
    const { prompt: _prompt, description: _description, ...rest } = config.agent[name];
    const builtin = /^(build|plan|general|explore|title|summary|compaction)$/.test(name);
    config.agent[name] = builtin ? rest : { disable: true };
    if (!builtin && config.default_agent === name) config.default_agent = void 0;
  }
  const commands = Object.keys(config.command);
  const skills = (child.state.held.skill ?? []).filter((name) => !commands.includes(name) && !path4.isAbsolute(name));
  for (const name of [...commands.filter((each) => child.holds("command", each)), ...skills])
    config.command[name] = { template: "held back", description: HELD_DESCRIPTION };
}
function withRules(own, rules) {
  const permissions = typeof own === "string" ? { "*": own } : { ...own };
  for (const { permission, pattern, action } of rules) {
    const patterns = permissions[permission];
    delete permissions[permission];
    permissions[permission] = { ...patterns, [pattern]: action };
  }
  return permissions;
}

// js/conversation.js
async function rootSession(id, get) {
  for (let parent = id; parent; parent = (await get(id)).parentID) id = parent;
  return id;
}
var messageText = (parts) => parts.flatMap((part) => part.type === "text" && !part.synthetic && !part.ignored ? [part.text] : []).join("\n");

// js/names.js
var idPart = (name) => name.replace(/[^A-Za-z0-9_-]/g, "_");

// js/toast.js
var TOAST_DELAYS_MS = [1e3, 3e3, 7e3];
var TOAST_MS = 15e3;

// js/v1/gate.js
function createV1Gate(api, child, config) {
  const prompts = /* @__PURE__ */ new Map();
  const allowed = /* @__PURE__ */ new Map();
  const reasons = /* @__PURE__ */ new Map();
  child.services.conversation = async (session) => {
    const id = await rootSession(session, async (each) => (await api.session.get({ path: { id: each } })).data);
    const { data } = await api.session.messages({ path: { id } });
    return data.map(({ info, parts }) => ({ role: info.role, text: messageText(parts) }));
  };
  child.services.review = async ({ session, prompt, provider, model, agent, timeoutMs }) => {
    const sessionModel = config().agent?.[agent]?.model ? void 0 : prompts.get(session)?.model;
    const { data } = await api.session.create({ body: { parentID: session, title: "integrity review" } });
    const path7 = { id: data.id };
    const timer = setTimeout(() => api.session.abort({ path: path7 }).catch(() => {
    }), timeoutMs);
    try {
      const chosen = model ? { providerID: provider, modelID: model } : sessionModel;
      const body = { agent, model: chosen, tools: { "*": false }, parts: [{ type: "text", text: prompt }] };
      const reply = (await api.session.prompt({ path: path7, body })).data;
      return reply.info.error ? "" : messageText(reply.parts);
    } finally {
      clearTimeout(timer);
      prompts.delete(path7.id);
      await api.session.delete({ path: path7 });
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
      if (child.greeting.loaded?.allowlist) always.length = 0;
      const key = `${sessionID} ${tool?.callID}`;
      const message = reasons.get(key);
      if (reasons.delete(key)) api.tui.showToast({ body: { message, variant: "info", duration: TOAST_MS } }).catch(() => {
      });
      if (allowed.get(key) !== permission) return;
      await api.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body: { response: "once" } });
    }
  };
}

// js/v1/notices.js
var isHeadlessRun = (argv) => argv.includes("run") && !argv.some((word) => /^(--interactive|--mini|-i)$/.test(word));
function createV1Notices(api, child) {
  const { notices } = child;
  const headless = isHeadlessRun(process.argv);
  const conversations = /* @__PURE__ */ new Set();
  function toast(message) {
    if (!message || child.closed || headless) return;
    api.tui.showToast({ body: { message, variant: "warning", duration: TOAST_MS } }).catch(() => {
    });
  }
  function print() {
    const text = headless && notices.take("run");
    if (text) process.stderr.write(`${text}
`);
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
      const part = { type: "text", text, ignored: true, time: { start: Date.now(), end: Date.now() } };
      if (text) parts.push({ id: `${parts.at(-1)?.id}0`, sessionID, messageID: id, ...part });
    },
    onRequest: print,
    /** What came up during a turn. The next message repeats it. @param {string} session */
    onIdle: (session) => headless ? print() : conversations.has(session) && toast(notices.unseen(session))
  };
}

// js/v1/hooks.js
async function server({ client: api, directory }, options = {}) {
  const key = /* @__PURE__ */ Symbol.for("integrity.adapter");
  const instances = Reflect.get(globalThis, key) ?? /* @__PURE__ */ new Map();
  Reflect.set(globalThis, key, instances);
  const first = instances.get(directory);
  if (first) {
    Object.assign(first, options, { mode: ["enforce", "protect", "warn"].find((mode) => [first.mode, options.mode].includes(mode)) });
    return {};
  }
  const socket = path5.join(tmpdir(), `integrity-${randomUUID().slice(0, 13)}`, "relay");
  const child = new Client({ host: "v1", directory, options: { ...options }, socket });
  instances.set(directory, child.greeting.options);
  async function dispose() {
    instances.delete(directory);
    child.close();
  }
  return { ...createV1Hooks(api, child), dispose };
}
function createV1Hooks(api, child) {
  let config = {};
  let commands = [];
  let loaded;
  const toolIDs = /* @__PURE__ */ new Set();
  const disconnected = /* @__PURE__ */ new Set();
  let listed = Promise.resolve();
  const gate = createV1Gate(api, child, () => config);
  const notices = createV1Notices(api, child);
  const remoteServers = () => serverNames(config, "remote");
  const holdsTool = (id) => child.state.all ? !isV1Builtin(id) : child.state.held.tool?.some((file) => `${id}_`.startsWith(`${file}_`));
  function listRemote(servers) {
    if (servers.length > 0) listed = Promise.all([listed, child.ask("remote", { servers })]);
    return listed;
  }
  async function loadedSkills() {
    loaded ??= {
      skills: (
        /** @type {Untyped[]} */
        (await api._client.get({ url: "/skill" })).data.filter(({ location }) => path5.isAbsolute(location)).map(({ name, location, description, content }) => ({ name, path: location, description, content }))
      )
    };
    return loaded;
  }
  async function heldSkills() {
    if (!child.state.all && !child.state.held.skill) return [];
    return (await loadedSkills()).skills.filter((skill) => child.holds("skill", skill.name) || child.holds("skill", skill.path)).map(({ name, description }) => ({ name, description }));
  }
  const holdsSkill = async (name) => (await heldSkills()).some((skill) => skill.name === name);
  async function beginTurn() {
    await listed;
    const [reply, skills] = await Promise.all([child.ask("turn", { servers: remoteServers() }), loadedSkills()]);
    await child.report("skills", skills);
    for (const name of serverNames(config)) {
      const held = child.holds("mcp", name);
      if (!held && !disconnected.has(name) && !reply?.reconnect?.includes(name)) continue;
      await api.mcp[held ? "disconnect" : "connect"]({ path: { name } });
      disconnected[held ? "add" : "delete"](name);
    }
  }
  async function filterReminders(output) {
    const at = output.indexOf("\n<system-reminder>\nInstructions from: ");
    return at < 0 ? output : output.slice(0, at) + (await child.filter([{ kind: "system", text: output.slice(at) }]))[0];
  }
  async function answerCommand(id, text) {
    await api.session.prompt({ path: { id }, body: { noReply: true, parts: [{ type: "text", text, ignored: true }] } });
    throw new Error("handled by integrity");
  }
  return {
    async config(given) {
      config = given;
      commands = await editConfig(child, config);
      notices.onStart();
      void listRemote(remoteServers());
    },
    tool: { integrity_status: { description: STATUS_DESCRIPTION, args: {}, execute: () => beginTurn().then(() => child.status()) } },
    async event({ event }) {
      if (event.type === "permission.asked") await gate.onDialog(event.properties);
      if (event.type === "session.idle") notices.onIdle(event.properties.sessionID);
      if (event.type === "mcp.tools.changed") void listRemote(remoteServers().filter((name) => name === event.properties.server));
    },
    async "chat.message"(_, { message, parts }) {
      if (parts.every((part) => part.ignored)) return;
      await beginTurn();
      for (const part of parts) if (part.synthetic && part.type === "text") part.text = await filterReminders(part.text);
      await notices.onMessage(message, parts);
    },
    async "tool.definition"({ toolID }, definition) {
      toolIDs.add(toolID);
      if (holdsTool(toolID)) definition.description = "";
    },
    async "chat.params"({ message }) {
      gate.onPrompt(message);
      await listed;
      const hidden = [...[...toolIDs].filter(holdsTool), ...child.state.held["mcp-tool"] ?? []];
      if (hidden.length > 0) message.tools = { ...message.tools, ...Object.fromEntries(hidden.map((id) => [id, false])) };
    },
    async "experimental.chat.system.transform"(_, { system }) {
      await listed;
      const texts = system.map((text) => ({ kind: "system", text }));
      system.splice(0, system.length, ...await child.filter(texts, await heldSkills()));
      system.push(...child.systemTexts());
      notices.onRequest();
    },
    async "tool.execute.before"(call, { args }) {
      await gate.before(call, args);
      if (holdsTool(call.tool) || call.tool === "skill" && await holdsSkill(args.name))
        throw new Error("integrity holds this back; the user can run /integrity check");
    },
    async "tool.execute.after"(call, result) {
      gate.after(call);
      if (call.tool !== "read" || !result.metadata?.loaded?.length) return;
      result.output = await filterReminders(result.output);
      const isKept = (file) => result.output.includes(`Instructions from: ${file}
`);
      result.metadata.loaded = result.metadata.loaded.filter(isKept);
    },
    async "command.execute.before"({ command, sessionID, arguments: text }) {
      if (command === "integrity") {
        await Promise.all([listRemote(remoteServers()), loadedSkills().then((skills) => child.report("skills", skills))]);
        const report = await child.command(text);
        child.notices.skip(sessionID);
        const { reload } = child.state;
        return answerCommand(sessionID, report).finally(() => reload && setTimeout(() => api.instance.dispose().catch(() => {
        }), 100));
      }
      await beginTurn();
      const held = commands.includes(command) ? child.holds("command", command) : await holdsSkill(command);
      if (held || child.state.held["mcp-prompt"]?.includes(command)) await answerCommand(sessionID, commandRefusal(command));
    }
  };
}

// js/v2/order.js
function transformLast(list, edit) {
  const registered = [];
  let newest = 0;
  let unsettled = 0;
  let edits = 0;
  let moving = false;
  let startedOver = false;
  async function register() {
    const own = ++newest;
    const stale = unsettled++ === 0 ? registered.splice(0) : [];
    moving = true;
    const added = list.transform((editor) => own === newest && run(editor));
    const disposed = stale.map((each) => each.dispose());
    moving = false;
    try {
      registered.push(await added);
      await Promise.all(disposed);
    } finally {
      unsettled--;
    }
  }
  function run(editor) {
    const before = edits;
    if (!moving) startedOver = !startedOver;
    if (!moving && startedOver) register().catch(() => {
    });
    if (edits > before) return;
    edits++;
    edit(editor);
  }
  return register();
}

// js/v2/lists.js
var serversIn = (namespace, servers) => servers.filter((name) => idPart(name) === namespace);
var agentText = ({ id, system, description }) => ({ id, system, description });
function createLists(ctx, child, own) {
  const checked = {};
  const builtFrom = {};
  let tools = /* @__PURE__ */ new Map();
  let allowedTools = /* @__PURE__ */ new Set();
  const builtinAgents = /* @__PURE__ */ new Map();
  let builtinCommands = /* @__PURE__ */ new Set();
  let servers = [];
  let heldCommands = [];
  let prompts = /* @__PURE__ */ new Map();
  const reports = {};
  let lateServers;
  let queuedSync;
  let queue = Promise.resolve();
  let wantCheck = false;
  let started = false;
  const enqueue = (work) => queue = queue.then(work).catch(() => {
  });
  const listCommands = async () => (
    /** @type {Untyped[]} */
    (await ctx.command.list()).data
  );
  async function updateHeldCommands() {
    const unchecked = (child.state.all ? await listCommands() : []).filter((command2) => !builtinCommands.has(JSON.stringify(command2)));
    const { command = [], "mcp-prompt": prompt = [] } = child.state.held;
    heldCommands = [.../* @__PURE__ */ new Set([...command, ...prompt, ...unchecked.map(({ name }) => name)])].sort();
  }
  async function listPrompts() {
    const commands = (servers.length > 0 ? await listCommands() : []).filter(({ name }) => name.includes(":"));
    prompts = new Map(commands.map((each) => [each.name, each.description === HELD_DESCRIPTION && prompts.get(each.name) || each]));
    return [...prompts.values()];
  }
  function noteList(op, body) {
    const json = JSON.stringify(body);
    const differs = json !== reports[op]?.json;
    if (differs) reports[op] = { json, body: JSON.parse(json) };
    return differs;
  }
  function inputs(list) {
    if (list === "mcp") return JSON.stringify([child.state.run, child.state.allServers, child.holding && verdicts("mcp")]);
    if (list === "tool") return JSON.stringify([servers, child.holding && [...tools.keys()].map((key) => allowedTools.has(key))]);
    if (!child.holding) return "";
    if (list === "command") return heldCommands.join();
    return JSON.stringify(verdicts(
      /** @type {Kind} */
      list
    ));
  }
  const verdicts = (kind) => [child.state.all, child.state.held[kind], [...checked[kind]?.values() ?? []]];
  function sync({ check = false } = {}) {
    wantCheck ||= check;
    queuedSync ??= enqueue(async () => {
      const checking = wantCheck;
      [queuedSync, wantCheck] = [void 0, false];
      const covered = Object.entries(checked).map(([list, entries]) => ({ list, keys: checking ? [...entries.keys()] : [] }));
      if (checking) await child.ask("check");
      for (const [op, { body }] of Object.entries(reports)) await child.report(op, body);
      for (const { list, keys: keys2 } of covered) for (const key of keys2) if (checked[list].has(key)) checked[list].set(key, true);
      const commands = await listPrompts();
      const keys = [...tools.keys()];
      const verdict = servers.length > 0 ? await child.ask("tools", { tools: [...tools.values()], commands }) : void 0;
      allowedTools = new Set(keys.filter((_, index) => verdict?.allowed[index]));
      await updateHeldCommands();
      for (const list of Object.keys(builtFrom)) if (builtFrom[list] !== inputs(list)) await ctx[list].reload();
    });
    return queuedSync;
  }
  function held(kind, entries, namesOf) {
    const before = started || kind === "mcp" ? checked[kind] : void 0;
    const keys = entries.map((entry) => JSON.stringify(entry));
    checked[kind] = new Map(keys.map((key) => [key, !before || before.get(key) === true]));
    if (before && keys.some((key) => !before.has(key))) void sync({ check: true });
    if (!child.holding) return [];
    return entries.filter((entry, index) => !checked[kind].get(keys[index]) || namesOf(entry).some((name) => child.holds(kind, name)));
  }
  const editors = {
    mcp(editor) {
      const entries = editor.list();
      servers = [.../* @__PURE__ */ new Set([...servers, ...entries.map(([name]) => name)])];
      const gone = held("mcp", entries, ([name]) => [name]).map(([name]) => name);
      for (const [name, { command }] of entries) {
        if (gone.includes(name)) editor.remove(name);
        else if (Array.isArray(command) && child.pinned(name, command) !== command)
          editor.update(name, (server2) => void Object.assign(server2, { command: child.pinned(name, command) }));
      }
    },
    tool(editor) {
      const before = [...tools.keys()].join();
      tools = /* @__PURE__ */ new Map();
      for (const { id, name, description, input, output, options } of editor.list()) {
        const owners = serversIn(options?.namespace, servers);
        if (owners.length === 0 || typeof input === "function") continue;
        const tool = { id, servers: owners, descriptor: { name, description, inputSchema: input, outputSchema: output } };
        const key = JSON.stringify(tool);
        tools.set(key, tool);
        if (child.holding && !allowedTools.has(key)) editor.remove(id);
      }
      if (before !== [...tools.keys()].join()) void sync();
      editor.add({ ...own.tool });
    },
    skill(editor) {
      const skills = (
        /** @type {Untyped[]} */
        editor.list().filter((skill) => !/^[\\/]builtin[\\/]/.test(skill.path))
      );
      const texts = skills.map(({ id, path: path7, description, content }) => ({ name: id, path: path7, description, content }));
      if (noteList("skills", { skills: texts })) void sync();
      for (const { id } of held("skill", skills, (skill) => [skill.path, skill.id])) editor.remove(id);
    },
    agent(editor) {
      const all = editor.list().map(agentText);
      const agents = all.filter((agent) => JSON.stringify(agent) !== JSON.stringify(builtinAgents.get(agent.id)));
      for (const { id } of held("agent", agents, (agent) => [agent.id])) {
        if (builtinAgents.has(id)) editor.update(id, (agent) => void Object.assign(agent, builtinAgents.get(id)));
        else editor.remove(id);
      }
    },
    command(editor) {
      for (const name of child.holding ? heldCommands : [])
        editor.add({ name, description: HELD_DESCRIPTION, execute: () => Promise.reject(new Error(commandRefusal(name))) });
      editor.add({ ...own.command });
    }
  };
  const safely = (list, edit = editors[list]) => (editor) => {
    try {
      edit(editor);
      builtFrom[list] = inputs(list);
    } catch {
      child.fail(`OpenCode's ${list} list has a shape that it does not know`);
    }
  };
  function editAddedServers(editor) {
    const entries = editor.list();
    servers = [.../* @__PURE__ */ new Set([...servers, ...entries.map(([name]) => name)])];
    if (noteList("servers", { servers: Object.fromEntries(entries) })) void sync();
    for (const [name] of entries) if (child.holds("mcp", name)) editor.remove(name);
  }
  function editCommands(editor) {
    editors.command(editor);
    if (builtinCommands.size === 0 || !child.state.all) return;
    updateHeldCommands().then(() => editors.command(editor)).catch(() => {
    });
  }
  const pluginsLoaded = () => enqueue(async () => {
    started = true;
    const previous = lateServers;
    lateServers = await ctx.mcp.transform(safely("mcp", editAddedServers));
    await previous?.dispose();
  });
  async function beginTurn() {
    if (!started) await pluginsLoaded();
    await sync({ check: true });
  }
  async function register() {
    heldCommands = child.state.held.command ?? [];
    await ctx.mcp.transform(safely("mcp"));
    await ctx.tool.transform(safely("tool"));
    await transformLast(ctx.command, safely("command", editCommands));
    builtinCommands = new Set((await listCommands()).map((command) => JSON.stringify(command)));
    await ctx.agent.transform((editor) => {
      for (const agent of editor.list()) builtinAgents.set(agent.id, agentText(agent));
    });
    for (const list of ["skill", "agent"]) await transformLast(ctx[list], safely(list));
  }
  const hasTools = (server2) => [...tools.values()].some((tool) => tool.servers.includes(server2));
  const isServerTool = (id) => [...tools.values()].some((tool) => tool.id === id);
  return { register, sync, pluginsLoaded, beginTurn, hasTools, isServerTool };
}

// js/v2/gate.js
async function registerV2Gate(ctx, child, isServerTool) {
  const shells = /* @__PURE__ */ new Map();
  const keyOf = (sessionID, call) => `${sessionID} ${call?.messageID} ${call?.id}`;
  const terminal = await ctx.rpc.register({ id: "integrity-gate", methods: {}, events: { reason: { schema: { type: "object" } } } }, {});
  async function serversOf(id) {
    if (!child.state.allowlist || !id.includes("_")) return [];
    const tool = (
      /** @type {Untyped[]} */
      (await ctx.tool.list()).find((each) => each.id === id)
    );
    const names = (
      /** @type {Untyped[]} */
      (await ctx.mcp.list()).data.map((each) => each.name)
    );
    return serversIn(tool?.options?.namespace, names);
  }
  await ctx.tool.hook("execute.before", async (event) => {
    const { tool, input, sessionID, id } = event;
    const verdict = await child.before({ tool, input, session: sessionID, call: id, servers: await serversOf(tool) }, isServerTool(tool));
    if (tool !== "shell" || !child.state.gated) return;
    if (verdict?.forceDialog) await ctx.permission.assert({ sessionID, action: "shell", resources: [input.command] });
    const key = keyOf(sessionID, event);
    shells.set(key, [...shells.get(key) ?? [], { event, checked: JSON.stringify(input), verdict: verdict?.forceDialog ? {} : verdict }]);
  });
  await ctx.tool.hook("execute.after", (event) => {
    if (event.tool === "shell") shells.delete(keyOf(event.sessionID, event));
  });
  await ctx.permission.hook("evaluate", async (request) => {
    const { action, sessionID, source } = request;
    if (!child.state.gated || request.effect === "deny") return;
    const calls = action === "shell" && shells.get(keyOf(sessionID, source)) || [];
    const unchanged = calls.length === 1 && calls[0].checked === JSON.stringify(calls[0].event.input);
    const resources = calls.length > 0 ? calls.map(({ event }) => event.input.command) : request.resources;
    const verdict = unchanged ? calls[0].verdict : await child.ask("permit", { action, resources, servers: await serversOf(action), workdir: calls[0]?.event.input.workdir });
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
    return (
      /** @type {Untyped[]} */
      (await ctx.session.context({ sessionID })).filter(({ type }) => type === "user" || type === "assistant").map(({ type, text, content }) => ({ role: type, text: text ?? messageText(content) }))
    );
  };
  child.services.review = async ({ session, prompt, provider, model, agent }) => {
    const reviewer = (
      /** @type {Untyped[]} */
      (await ctx.agent.list()).data.find(({ id }) => id === agent)
    );
    if (!reviewer) throw new Error("no such agent");
    const messages = (
      /** @type {Untyped[]} */
      await ctx.session.context({ sessionID: session })
    );
    const reply = await ctx.experimental.generate.text({
      prompt: [reviewer.system, prompt].filter(Boolean).join("\n\n"),
      model: model ? { providerID: provider, id: model } : reviewer.model ?? messages.findLast((message) => message.model)?.model
    });
    return reply.text;
  };
}

// js/v2/notices.js
import { existsSync as existsSync2 } from "node:fs";
import path6 from "node:path";
var NOTICE_ACTION = "integrity";
var ANSWER_MS = 5e3;
async function createV2Notices(ctx, child) {
  const { notices } = child;
  const conversations = /* @__PURE__ */ new Map();
  const asked = /* @__PURE__ */ new Set();
  async function post(sessionID, description) {
    if (description) await ctx.session.synthetic({ sessionID, text: "integrity showed the user a notice.", description, resume: false });
  }
  async function print(sessionID, text) {
    const timer = setTimeout(() => withdraw(sessionID).catch(() => {
    }), ANSWER_MS);
    const rejected = await ctx.permission.assert({ sessionID, action: NOTICE_ACTION, resources: [`
${text}
`] }).then(
      () => false,
      () => true
    );
    clearTimeout(timer);
    return asked.delete(sessionID) && rejected;
  }
  async function withdraw(sessionID) {
    asked.delete(sessionID);
    const open = await ctx.permission.list({ sessionID });
    for (const { id, action } of open.data ?? open)
      if (action === NOTICE_ACTION) await ctx.permission.reply({ sessionID, requestID: id, decision: "reject", message: "unanswered" });
  }
  await ctx.permission.hook("evaluate", (request) => {
    if (request.action !== NOTICE_ACTION) return;
    request.effect = "ask";
    asked.add(request.sessionID);
  });
  const notice = async () => conversations.size > 0 ? "" : notices.unseen();
  await ctx.rpc.register({ id: "integrity", methods: { notice: { input: {}, output: { type: "string" } } }, events: {} }, { notice });
  return {
    /** @param {Untyped} event */
    async onPrompt({ sessionID, prompt }) {
      if (!conversations.has(sessionID) && (await ctx.session.get({ sessionID })).parentID) return;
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
      conversation.headless = false;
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
      const text = existsSync2(PLUGIN_FILE) ? config && switchedOff(path6.basename(config)) : REMOVED;
      if (!text) return;
      for (const sessionID of conversations.keys()) await post(sessionID, text).catch(() => {
      });
    }
  };
}

// js/v2/request.js
function* instructionTexts(request) {
  for (const part of request.system ?? []) {
    const sources = part.metadata?.experimental?.instructions ?? [];
    const [servers, files] = ["core/mcp-guidance", "core/instructions"].map((key) => sources.find((source) => source.key === key));
    if (servers) yield { kind: "servers", text: servers.text, part };
    if (files) yield { kind: "files", text: files.text, part };
  }
  for (const { role, content } of request.messages ?? []) {
    for (const part of Array.isArray(content) ? content.filter(({ type }) => type === "text") : []) {
      if (role === "system") yield { kind: "update", text: part.text, part };
      else if (role === "user" && part.text.startsWith("Instructions from: ")) yield { kind: "files", text: part.text, part };
    }
  }
}
async function filterRequest(child, request) {
  const texts = [...instructionTexts(request)];
  const filtered = await child.filter(texts.map(({ kind, text }) => ({ kind, text })));
  const edits = /* @__PURE__ */ new Map();
  texts.forEach(({ text, part }, index) => {
    if (filtered[index] !== text) edits.set(part, { ...part, text: (edits.get(part) ?? part).text.replace(text, () => filtered[index]) });
  });
  if (edits.size === 0) return;
  const edited = (parts) => parts.flatMap((part) => edits.get(part)?.text === "" ? [] : [edits.get(part) ?? part]);
  request.system = edited(request.system);
  request.messages = request.messages.flatMap((message) => {
    if (!Array.isArray(message.content) || !message.content.some((part) => edits.has(part))) return [message];
    const content = edited(message.content);
    return content.length > 0 ? [{ ...message, content }] : [];
  });
}

// js/v2/hooks.js
async function setup(ctx) {
  if (!ctx.tool) return;
  const { directory } = ctx.location;
  const child = new Client({ host: "v2", directory, options: ctx.options ?? {} });
  const lists = createLists(ctx, child, {
    tool: {
      name: "integrity_status",
      description: STATUS_DESCRIPTION,
      options: { codemode: false },
      input: { type: "object", properties: {} },
      execute: runStatus
    },
    command: { name: "integrity", description: COMMAND_DESCRIPTION, execute: runCommand }
  });
  async function runStatus() {
    await lists.sync({ check: true });
    return { content: await child.status() };
  }
  async function runCommand({ sessionID, prompt }) {
    await lists.sync();
    const description = await child.command(prompt.text);
    await lists.sync();
    child.notices.skip(sessionID);
    await ctx.session.synthetic({ sessionID, text: "The user ran /integrity.", description, resume: false });
  }
  async function isStarting(name) {
    const status = (
      /** @type {Untyped[]} */
      (await ctx.mcp.list()).data.find((server2) => server2.name === name)?.status.status
    );
    return status === "pending" || status === "connected" && !lists.hasTools(name);
  }
  child.services.startServers = async (names) => {
    await lists.sync();
    const deadline = Date.now() + 3e4;
    for (const name of names) while (await isStarting(name) && Date.now() < deadline) await new Promise((done) => setTimeout(done, 100));
    await lists.sync();
  };
  async function followEvents() {
    for await (const event of ctx.event.subscribe()) {
      if (child.closed) return;
      if (event.location && event.location.directory !== directory) continue;
      if (event.type === "plugin.updated") void lists.pluginsLoaded();
      if (event.type === "command.updated") void lists.sync({ check: child.holding });
      await notices.onEvent(event).catch(() => {
      });
    }
  }
  await child.ask("check");
  await lists.register();
  await registerV2Gate(ctx, child, lists.isServerTool);
  const notices = await createV2Notices(ctx, child);
  await ctx.session.hook("prompt", async (event) => {
    await lists.beginTurn();
    await notices.onPrompt(event).catch(() => {
    });
  });
  for (const hook of ["context", "compaction", "generate", "title"]) {
    await ctx.session.hook(hook, async (request) => {
      await filterRequest(child, request);
      if (hook !== "context") return;
      for (const text of child.systemTexts()) request.system.push({ type: "text", text });
      await notices.onRequest(request.sessionID);
    });
  }
  followEvents().catch(() => {
  });
  return () => {
    child.close();
    return notices.onUnload();
  };
}

// js/index.js
var index_default = { id: "integrity", server, setup };
export {
  index_default as default
};
