// The integrity adapter for OpenCode V1 and V2. `integrity adapter install` rewrites this file.
//
// It only translates hooks. Decisions are made by one `integrity adapter serve` child, over JSON lines;
// the few made here are for when there is no child, and they all lean towards holding back.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

/** A global install writes the binary's path here. */
const INSTALLED_BINARY = "";
const PROTOCOL = 1;
const PACKAGE = "opencode-integrity-lock";
/** A working child writes a line every second, however long its work takes. */
const SILENT_SECONDS = 5;
const READERS = ["read", "grep", "glob", "question", "integrity_status"];
const V1_TOOLS = [
  ...READERS,
  ..."invalid bash edit write apply_patch task webfetch websearch todowrite skill lsp plan_exit".split(" "),
];
const COMMAND = "audit, check, diff or lock what OpenCode loads";
const STATUS = "Says whether this project's OpenCode assets match their lock, and names those that do not.";

/** @typedef {"mcp" | "skill" | "agent" | "command" | "tool" | "mcp-tool"} Kind */
/**
 * @typedef {object} State
 * @property {boolean} enforce
 * @property {boolean} gated the allowlist or the guard is on
 * @property {string} [rules] changes with the allowlist, and is unset while that is off
 * @property {boolean} [all] nothing could be checked, so all that is not built in is held back
 * @property {Partial<Record<Kind, string[]>>} held
 * @property {Record<string, number>} [releases] grows for a server when a lock approves what its relay kept back
 * @property {string[]} [notice] lines for the user
 * @property {string} [advice] what to do about them
 * @property {string} [note] for the model
 */
/** @typedef {Record<string, any>} Loose what OpenCode hands us; it publishes no types that we could use unbundled */

/** @param {string} file */
function readOrEmpty(file) {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** The folders from `directory` up to the git root, or `directory` alone. @param {string} directory */
function projectFolders(directory) {
  /** @type {string[]} */ const folders = [];
  for (let at = directory; folders.at(-1) !== at; at = path.dirname(at)) {
    folders.push(at);
    if (fs.existsSync(path.join(at, ".git"))) return folders;
  }
  return [directory];
}

/** @param {string} folder @param {string} file */
function contains(folder, file) {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** A held name may be a folder, which stands for all in it. @param {string} held @param {string} name */
const covers = (held, name) => name === held || (path.isAbsolute(held) && name.startsWith(held + path.sep));

/** The project must not supply the program that checks it, so its folders on PATH do not count. @param {string} root */
function findBinary(root) {
  if (process.env.INTEGRITY_BIN) return process.env.INTEGRITY_BIN;
  if (INSTALLED_BINARY && fs.existsSync(INSTALLED_BINARY)) return INSTALLED_BINARY;
  const name = process.platform === "win32" ? "integrity.exe" : "integrity";
  const self = fileURLToPath(import.meta.url);
  if (self.split(path.sep).slice(-4).join("/").includes(`node_modules/${PACKAGE}/`)) {
    try {
      return createRequire(self).resolve(`${PACKAGE}-${process.platform}-${process.arch}/bin/${name}`);
    } catch {} // The platform's package is optional.
  }
  const project = contains(root, os.homedir()) ? undefined : fs.realpathSync(root);
  // On Windows npm puts only a .cmd launcher on PATH, and the package beside it.
  const packaged = ["node_modules", PACKAGE, "node_modules", `${PACKAGE}-win32-${process.arch}`, "bin", name];
  for (const folder of (process.env.PATH ?? "").split(path.delimiter)) {
    const file = [path.join(folder, name), path.join(folder, ...packaged)].find((file) => fs.existsSync(file));
    if (!file || !path.isAbsolute(file)) continue;
    if (!project || !contains(project, fs.realpathSync(folder))) return file;
  }
  throw new Error("its binary was not found; put `integrity` on PATH or set INTEGRITY_BIN");
}

/** Whether anything asks for `enforce` or the gate, when no child has said. @param {string[]} folders @param {Loose} options */
function guessSettings(folders, options) {
  const config = process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config");
  const homes = [path.join(config, "opencode"), process.env.OPENCODE_CONFIG_DIR ?? ""].filter(Boolean);
  const files = [...homes, ...folders.map((folder) => path.join(folder, ".opencode"))];
  const locked = folders.map((folder) => readOrEmpty(path.join(folder, "opencode.lock.json")));
  const text = [
    JSON.stringify(options),
    ...files.map((folder) => readOrEmpty(path.join(folder, "integrity.json"))),
    ...locked.map((lock) => /^ {8}"settings": \{.*?^ {8}\}/ms.exec(lock)?.[0]),
  ]
    .join("\n")
    .replace(/("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, "$1");
  const { ALLOWLIST_GATE_ALLOW, ALLOWLIST_GATE_DENY, ALLOWLIST_GATE_ENABLED, DCG_PLUGIN_ENABLED } = process.env;
  return {
    enforce: /"mode"\s*:\s*"enforce"/.test(text),
    gated:
      /"(allow|deny)"\s*:|"(allowlist|enabled|guard)"\s*:\s*(true|\{)/.test(text) ||
      Boolean(ALLOWLIST_GATE_ALLOW || ALLOWLIST_GATE_DENY) ||
      [ALLOWLIST_GATE_ENABLED, DCG_PLUGIN_ENABLED].some((on) => /^\s*(1|true|yes|y|on)\s*$/i.test(on ?? "")),
  };
}

/** The line to the Go child. It starts the child when needed, and none of its methods throws. */
class Link {
  /** @type {State} */ state = { enforce: false, gated: false, held: {} };
  /** What the child may ask of OpenCode, by name. @type {Record<string, (body: any) => Promise<unknown>>} */
  services = {};
  /** @type {import("node:child_process").ChildProcess | undefined} */ child;
  /** @type {Map<number, (body: any) => void>} */ pending = new Map();
  /** @type {Set<string>} */ told = new Set();
  /** @type {ReturnType<typeof setInterval> | undefined} */ watchdog;
  /** A fault that the user has not heard of, kept because the next child may start before the next turn. */
  fault = "";
  binary = "";
  sent = 0;
  silent = 0;
  faults = 0;
  heard = false;
  closed = false;

  /** @param {{host: string, directory: string, options: Loose, socket?: string}} greeting */
  constructor(greeting) {
    this.greeting = greeting;
  }

  /** Resolves to the child's answer, or to undefined with `state` saying why not. @param {string} op @param {Loose} [body] @returns {Promise<Loose | undefined>} */
  ask(op, body = {}) {
    // A child that keeps failing gets one more try a turn, rather than a time-out at every hook.
    if (this.closed || (!this.child && this.faults > 1 && op !== "check" && op !== "command"))
      return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const id = ++this.sent;
      this.pending.set(id, resolve);
      try {
        if (!this.child) this.start();
        this.write({ id, op, body });
      } catch (error) {
        this.fail(error instanceof Error ? error.message : "it could not be started");
      }
    });
  }

  /** @param {Loose} message */
  write(message) {
    this.child?.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  start() {
    this.binary = findBinary(projectFolders(this.greeting.directory).at(-1) ?? this.greeting.directory);
    const child = spawn(this.binary, ["adapter", "serve"], {
      cwd: os.homedir(),
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    });
    this.child = child;
    child.on(
      "error",
      () => this.child === child && this.fail("its binary could not be started; check INTEGRITY_BIN and PATH"),
    );
    child.on("close", () => {
      if (this.child !== child) return;
      if (this.pending.size > 0) return this.fail("its process ended unexpectedly");
      this.detach();
      // V1's relays need a child even between turns.
      setTimeout(() => this.child || this.ask("check"), 1000).unref();
    });
    child.stdin.on("error", () => {}); // "close" follows.
    readline.createInterface({ input: child.stdout }).on("line", (line) => this.child === child && this.receive(line));
    // Counting ticks, not time, keeps a suspended laptop or a busy event loop from looking like a hang.
    this.silent = 0;
    this.watchdog = setInterval(() => {
      this.silent = this.pending.size > 0 ? this.silent + 1 : 0;
      if (this.silent > SILENT_SECONDS) this.fail("its process stopped answering");
    }, 1000).unref();
    this.write({ protocol: PROTOCOL, plugin: fileURLToPath(import.meta.url), ...this.greeting });
  }

  /** @param {string} line */
  receive(line) {
    this.silent = 0;
    try {
      const { id, body, state, fatal, question, op } = JSON.parse(line);
      if (fatal) return this.fail(fatal);
      if (state) [this.state, this.heard] = [state, true];
      if (question) void this.serve(question, op, body);
      if (!id) return;
      this.faults = 0;
      this.pending.get(id)?.(body ?? {});
      this.pending.delete(id);
    } catch {
      this.fail("its binary does not speak this adapter's protocol; run `integrity adapter install` again");
    }
  }

  /** @param {number} answer @param {string} op @param {unknown} body */
  async serve(answer, op, body) {
    const child = this.child;
    const reply = await (async () => ({ body: await this.services[op](body) }))().catch((error) => ({
      error: String(error),
    }));
    if (this.child === child) this.write({ answer, ...reply });
  }

  detach() {
    clearInterval(this.watchdog);
    this.child = undefined;
    for (const resolve of this.pending.values()) resolve(undefined);
    this.pending.clear();
  }

  /** @param {string} cause */
  fail(cause) {
    const { enforce, gated } = this.heard
      ? this.state
      : guessSettings(projectFolders(this.greeting.directory), this.greeting.options);
    const effect = enforce ? "this project's assets are held back" : "nothing is checked";
    const note = `integrity is not running, so ${effect}.`;
    this.state = {
      enforce,
      gated,
      all: enforce,
      held: {},
      note,
      notice: [`integrity is not running: ${cause}`, `until it runs again, ${effect}; it is retried on every turn`],
    };
    if (this.faults++ === 0) this.fault = `integrity was interrupted and has restarted: ${cause}`;
    this.child?.kill("SIGKILL");
    this.detach();
  }

  close() {
    this.closed = true;
    this.child?.stdin?.end();
    this.detach();
  }

  /** @param {Kind} kind @param {string} name */
  holds(kind, name) {
    return Boolean(this.state.all || this.state.held[kind]?.some((held) => covers(held, name)));
  }

  /** What the user has not seen of the notice. */
  news() {
    const lines = this.state.notice ?? [];
    if (lines.length === 0) this.told.clear();
    const untold = lines.filter((line) => !this.told.has(line));
    if (this.fault && this.faults === 0) untold.push(this.fault);
    return untold.length > 0 ? [...untold, this.state.advice ?? ""].join("\n").trim() : "";
  }

  markTold() {
    this.fault = "";
    for (const line of this.state.notice ?? []) this.told.add(line);
  }

  /** Throws, with words for the model, if the call must not run. @param {{tool: string, input: Loose, session: string, call: string} & Loose} call */
  async before(call) {
    const verdict = await this.ask("before", call);
    if (verdict?.refuse) throw new Error(verdict.refuse);
    if (verdict || READERS.includes(call.tool)) return verdict;
    // Without the child, nothing can judge a command or tell whether an edit reaches the lock.
    const risky =
      /^(shell|bash|skill|task|subagent)$/.test(call.tool) ||
      /integrity|opencode|lock/i.test(JSON.stringify(call.input));
    if (this.state.gated || (this.state.enforce && risky))
      throw new Error("integrity is not running, so this call is refused; tell the user");
  }

  /** Passes texts that are bound for the model through the child. @param {{kind: string, text: string}[]} texts @returns {Promise<string[]>} */
  async filter(texts) {
    const verdict = texts.length > 0 ? await this.ask("texts", { texts }) : undefined;
    const cut = /(^|\n)(<system-reminder>\n)?(Instructions from: |<mcp_instructions>|<available_skills>).*/s;
    const alone = (/** @type {{kind: string, text: string}} */ { kind, text }) =>
      kind === "update" ? "" : text.replace(cut, "");
    return verdict?.texts ?? texts.map((each) => (this.state.enforce ? alone(each) : each.text));
  }

  /** Runs `/integrity`. @param {Loose} body @returns {Promise<Loose>} */
  async command(body) {
    const result = (await this.ask("command", body)) ?? { text: this.state.notice?.join("\n") };
    this.markTold();
    return result;
  }

  async status() {
    return (await this.ask("status"))?.text ?? this.state.note;
  }
}

/** @param {string} name */
const cleaned = (name) => name.replace(/[^A-Za-z0-9_-]/g, "_");
/** @param {string} name */
const refusal = (name) => `integrity holds /${name} back, because it does not match the lock; run /integrity check`;

/**
 * Keeps V2's lists in step with the child. Transforms cannot wait, so in `enforce` whatever
 * appears in one is held back until a check that began after it appeared has ended.
 * @param {Loose} ctx @param {Link} link
 */
function createLists(ctx, link) {
  /** Each entry's text, and whether a check has covered it. @type {Record<string, Map<string, boolean>>} */
  const seen = {};
  /** What each list was last built from. @type {Record<string, string>} */
  const applied = {};
  /** @type {Map<string, Loose>} */ let offered = new Map();
  /** @type {Set<string>} */ let approved = new Set();
  /** @type {Map<string, Loose>} */ const builtinAgents = new Map();
  /** @type {string[]} */ let servers = [];
  /** @type {string[]} */ let commands = [];
  /** @type {Loose[]} */ let late = [];
  /** @type {Promise<void> | undefined} */ let waiting;
  /** @type {Set<string>} */ let builtinCommands = new Set();
  let queue = Promise.resolve();
  let wantCheck = false;

  /** @param {() => Promise<void>} work */
  const enqueue = (work) => (queue = queue.then(work).catch(() => {}));
  const listCommands = async () => /** @type {Loose[]} */ ((await ctx.command.list()).data);
  async function heldCommands() {
    const listed = link.state.all ? await listCommands() : [];
    const unchecked = listed.filter((command) => !builtinCommands.has(JSON.stringify(command))).map(({ name }) => name);
    return [...new Set([...(link.state.held.command ?? []), ...unchecked])].sort();
  }
  /** @param {string} domain */
  function inputs(domain) {
    if (!link.state.enforce) return "";
    if (domain === "tool") return [...offered.keys()].map((key) => approved.has(key)).join();
    if (domain === "command") return commands.join();
    return JSON.stringify([
      link.state.all,
      link.state.held[/** @type {Kind} */ (domain)],
      [...(seen[domain]?.values() ?? [])],
    ]);
  }

  /** @param {boolean} check */
  function settle(check) {
    wantCheck ||= check;
    waiting ??= enqueue(async () => {
      const [checking, covered] = [
        wantCheck,
        Object.entries(seen).map(([domain, keys]) => ({ domain, keys: [...keys.keys()] })),
      ];
      [waiting, wantCheck] = [undefined, false];
      if (checking) {
        await link.ask("check");
        for (const { domain, keys } of covered)
          for (const key of keys) if (seen[domain].has(key)) seen[domain].set(key, true);
      }
      const tools = [...offered];
      const verdict = await link.ask("tools", { tools: tools.map(([, tool]) => tool) });
      approved = new Set(tools.filter((_, index) => verdict?.allowed[index]).map(([key]) => key));
      commands = await heldCommands();
      for (const domain of Object.keys(applied)) if (applied[domain] !== inputs(domain)) await ctx[domain].reload();
    });
    return waiting;
  }

  /** Calls `hold` for each entry that must not be used now. @template T @param {Kind} kind @param {T[]} entries @param {(entry: T) => string} nameOf @param {(entry: T) => void} hold */
  function screen(kind, entries, nameOf, hold) {
    const [known, next] = [seen[kind], new Map()];
    const keys = entries.map((entry) => JSON.stringify(entry));
    for (const key of keys) next.set(key, known ? known.get(key) === true : true);
    seen[kind] = next;
    if (known && keys.some((key) => !known.has(key))) void settle(true);
    entries.forEach((entry, index) => {
      if (link.state.enforce && (!next.get(keys[index]) || link.holds(kind, nameOf(entry)))) hold(entry);
    });
  }

  /** OpenCode drops a plugin whose transform throws, and starts all that it held back. @param {string} domain @param {(editor: Loose) => void} edit */
  const transform = (domain, edit) =>
    ctx[domain].transform((/** @type {Loose} */ editor) => {
      try {
        edit(editor);
        applied[domain] = inputs(domain);
      } catch {
        link.fail(`OpenCode's ${domain} list has a shape that it does not know`);
      }
    });

  /** @param {Loose} editor */
  function editServers(editor) {
    /** @type {[string, Loose][]} */ const entries = editor.list();
    // The tools of a server outlast its declaration by a moment.
    servers = [...new Set([...entries.map(([name]) => name), ...servers])];
    screen(
      "mcp",
      entries,
      ([name]) => name,
      ([name]) => editor.remove(name), // One that is only disabled starts when it is toggled in the server list.
    );
  }

  /** @param {Loose} editor */
  function editTools(editor) {
    const before = [...offered.keys()].join();
    offered = new Map();
    for (const { id, name, description, input, output, options } of editor.list()) {
      const owners = servers.filter((server) => cleaned(server) === options?.namespace);
      // A server may share a namespace with the built-ins. Their schemas are functions, which no server can send.
      if (owners.length === 0 || typeof input === "function") continue;
      const tool = { id, servers: owners, descriptor: { name, description, inputSchema: input, outputSchema: output } };
      const key = JSON.stringify(tool);
      offered.set(key, tool);
      if (link.state.enforce && !approved.has(key)) editor.remove(id);
    }
    if (before !== [...offered.keys()].join()) void settle(false);
    editor.add({
      name: "integrity_status",
      description: STATUS,
      options: { codemode: false },
      input: { type: "object", properties: {} },
      execute: async () => ({ content: await settle(true).then(() => link.status()) }),
    });
  }

  /** @param {Loose} editor */
  function editSkills(editor) {
    /** @type {Loose[]} */ const skills = editor
      .list()
      .filter((/** @type {Loose} */ skill) => !/^[\\/]builtin[\\/]/.test(skill.path));
    screen(
      "skill",
      skills,
      (skill) => (link.holds("skill", skill.path) ? skill.path : skill.id),
      (skill) => editor.remove(skill.id),
    );
  }

  /** @param {Loose} agent */
  const wording = ({ id, system, description }) => ({ id, system, description });
  /** @param {Loose} editor */
  function editAgents(editor) {
    /** @type {Loose[]} */ const all = editor.list().map(wording);
    const agents = all.filter((agent) => JSON.stringify(agent) !== JSON.stringify(builtinAgents.get(agent.id)));
    screen(
      "agent",
      agents,
      (agent) => agent.id,
      ({ id }) => {
        if (builtinAgents.has(id))
          editor.update(id, (/** @type {Loose} */ agent) => void Object.assign(agent, builtinAgents.get(id)));
        else editor.remove(id);
      },
    );
  }

  /** @param {Loose} editor */
  function editCommands(editor) {
    for (const name of link.state.enforce ? commands : []) {
      editor.add({
        name,
        description: "held back by integrity",
        execute: () => Promise.reject(new Error(refusal(name))),
      });
    }
    editor.add({ name: "integrity", description: COMMAND, execute: runCommand });
  }

  /** @param {Loose} invocation */
  async function runCommand({ sessionID, prompt }) {
    await settle(false);
    let result = await link.command({ arguments: prompt.text });
    await settle(false);
    if (result.awaiting) {
      // Only OpenCode can reach these servers. It has now started them, with their tools hidden.
      const starting = async (/** @type {string} */ name) => {
        const status = (await ctx.mcp.list()).data.find((/** @type {Loose} */ server) => server.name === name)?.status
          .status;
        return (
          status === "pending" ||
          (status === "connected" && ![...offered.values()].some((tool) => tool.servers.includes(name)))
        );
      };
      const deadline = Date.now() + 30_000;
      for (const name of result.awaiting)
        while ((await starting(name)) && Date.now() < deadline) await new Promise((done) => setTimeout(done, 100));
      await settle(false);
      result = { text: `${result.text}\n\n${(await link.command({ arguments: prompt.text, resume: true })).text}` };
      await settle(false);
    }
    link.markTold();
    await ctx.session.synthetic({
      sessionID,
      text: "The user ran /integrity.",
      description: result.text,
      resume: false,
    });
  }

  /** What is on disk is added after every plugin's transforms, so ours must go to the end of the queue, again after each reload. */
  const moveLast = () =>
    enqueue(async () => {
      const previous = late;
      late = [
        await transform("skill", editSkills),
        await transform("agent", editAgents),
        await transform("command", editCommands),
      ];
      for (const registration of previous) await registration.dispose();
    });

  async function register() {
    commands = link.state.held.command ?? [];
    await transform("mcp", editServers);
    await transform("tool", editTools);
    await transform("command", (editor) => {
      editCommands(editor);
      if (builtinCommands.size === 0) return;
      // A command can be the very first request, before `moveLast`. An edit that lands late also outdoes those on disk.
      heldCommands()
        .then((held) => {
          commands = held;
          editCommands(editor);
        })
        .catch(() => {});
    });
    builtinCommands = new Set((await listCommands()).map((command) => JSON.stringify(command)));
    await ctx.agent.transform((/** @type {Loose} */ editor) => {
      for (const agent of editor.list()) builtinAgents.set(agent.id, wording(agent));
    });
  }

  return { register, settle, moveLast };
}

/** Instruction files and servers' instructions have no transform; they can only be cut from the request. @param {Link} link @param {Loose} request */
async function filterRequest(link, request) {
  /** @type {{kind: string, text: string, part: Loose}[]} */ const texts = [];
  for (const part of request.system ?? []) {
    const sources = part.metadata?.experimental?.instructions;
    const files = sources?.find((/** @type {Loose} */ source) => source.key === "core/instructions");
    const guidance = sources?.find((/** @type {Loose} */ source) => source.key === "core/mcp-guidance");
    if (guidance) texts.push({ kind: "servers", text: guidance.text, part });
    if (files) texts.push({ kind: "files", text: files.text, part });
  }
  for (const message of request.messages ?? []) {
    for (const part of Array.isArray(message.content) ? message.content : []) {
      if (part.type !== "text") continue;
      if (message.role === "system") texts.push({ kind: "update", text: part.text, part });
      else if (message.role === "user" && part.text.startsWith("Instructions from: "))
        texts.push({ kind: "files", text: part.text, part });
    }
  }
  const filtered = await link.filter(texts.map(({ kind, text }) => ({ kind, text })));
  /** Messages are the session's own history, so a part is replaced, never edited. @type {Map<Loose, Loose>} */
  const edits = new Map();
  texts.forEach(({ text, part }, index) => {
    if (filtered[index] !== text)
      edits.set(part, { ...part, text: (edits.get(part) ?? part).text.replace(text, () => filtered[index]) });
  });
  if (edits.size === 0) return;
  const edited = (/** @type {Loose[]} */ parts) =>
    parts.flatMap((part) => (edits.get(part)?.text === "" ? [] : [edits.get(part) ?? part]));
  request.system = edited(request.system);
  request.messages = request.messages.flatMap((/** @type {Loose} */ message) => {
    if (!Array.isArray(message.content) || !message.content.some((part) => edits.has(part))) return [message];
    const content = edited(message.content);
    return content.length > 0 ? [{ ...message, content }] : [];
  });
}

/** A subagent's prompt is a model's, so only the topmost session has the user's words. @param {string} id @param {(id: string) => Promise<Loose>} get */
async function rootSession(id, get) {
  for (let parent = id; parent; parent = (await get(id)).parentID) id = parent;
  return id;
}

/** The text that people and the model wrote in a message. @param {Loose[]} parts */
const spoken = (parts) =>
  parts.flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? [part.text] : [])).join("\n");

/** Puts V2's tool calls and permission requests to the child. @param {Loose} ctx @param {Link} link */
async function gateV2(ctx, link) {
  /** Running shell calls: `evaluate` is told only the pieces of a command. @type {Map<string, Loose[]>} */
  const shells = new Map();
  /** @param {string} sessionID @param {Loose} [call] */
  const keyOf = (sessionID, call) => `${sessionID} ${call?.messageID} ${call?.id}`;

  /** @param {string} id */
  async function serversOf(id) {
    if (!link.state.rules || !id.includes("_")) return [];
    const namespace = (await ctx.tool.list()).find((/** @type {Loose} */ tool) => tool.id === id)?.options?.namespace;
    const names = /** @type {Loose[]} */ ((await ctx.mcp.list()).data).map((each) => each.name);
    return names.filter((name) => cleaned(name) === namespace);
  }

  await ctx.tool.hook("execute.before", async (/** @type {Loose} */ event) => {
    const { tool, input, sessionID, id } = event;
    const verdict = await link.before({ tool, input, session: sessionID, call: id, servers: await serversOf(tool) });
    if (tool !== "shell" || !link.state.gated) return;
    if (verdict?.unseen) await ctx.permission.assert({ sessionID, action: "shell", resources: [input.command] });
    const key = keyOf(sessionID, event);
    shells.set(key, [
      ...(shells.get(key) ?? []),
      { event, judged: JSON.stringify(input), verdict: verdict?.unseen ? {} : verdict },
    ]);
  });
  await ctx.tool.hook("execute.after", (/** @type {Loose} */ event) => {
    if (event.tool === "shell") shells.delete(keyOf(event.sessionID, event));
  });
  await ctx.permission.hook("evaluate", async (/** @type {Loose} */ request) => {
    const { action, sessionID, source } = request;
    if (!link.state.gated || request.effect === "deny") return;
    const calls = (action === "shell" && shells.get(keyOf(sessionID, source))) || [];
    // A later plugin may have rewritten the command.
    const unchanged = calls.length === 1 && calls[0].judged === JSON.stringify(calls[0].event.input);
    const resources = calls.length > 0 ? calls.map(({ event }) => event.input.command) : request.resources;
    const verdict = unchanged
      ? calls[0].verdict
      : await link.ask("permit", {
          action,
          resources,
          servers: await serversOf(action),
          workdir: calls[0]?.event.input.workdir,
        });
    if (!verdict && !READERS.includes(action)) request.effect = "deny";
    if (verdict?.effect) request.effect = verdict.effect;
    if (verdict?.refuse) request.message = verdict.refuse;
  });

  link.services.conversation = async (id) => {
    const sessionID = await rootSession(id, (each) => ctx.session.get({ sessionID: each }));
    return /** @type {Loose[]} */ (await ctx.session.context({ sessionID }))
      .filter(({ type }) => type === "user" || type === "assistant")
      .map(({ type, text, content }) => ({ role: type, text: text ?? spoken(content) }));
  };
  link.services.review = async ({ session, prompt, provider, model, agent }) => {
    const reviewer = /** @type {Loose[]} */ ((await ctx.agent.list()).data).find(({ id }) => id === agent);
    if (!reviewer) throw new Error("no such agent");
    const messages = /** @type {Loose[]} */ (await ctx.session.context({ sessionID: session }));
    const usual = reviewer.model ?? messages.filter((message) => message.model).at(-1)?.model;
    // This sends no tools, and none of the project's instructions.
    const reply = await ctx.experimental.generate.text({
      prompt: [reviewer.system, prompt].filter(Boolean).join("\n\n"),
      model: model ? { providerID: provider, id: model } : usual,
    });
    return reply.text;
  };
}

/**
 * Puts V1's tool calls to the child. Only a permission rule opens a dialog there, so the child
 * gives each agent rules that ask, and the dialog of a call that it allows is answered here.
 * @param {Loose} client @param {Link} link
 */
function gateV1(client, link) {
  /** @type {Loose} */ let config = {};
  /** The allowlist that the rules were made for. @type {string | undefined} */ let madeFor;
  /** Each session's latest prompt, for its agent and model. @type {Map<string, Loose>} */ const prompts = new Map();
  /** The permission that a running call is allowed, or "" if it must ask. @type {Map<string, string>} */
  const allowed = new Map();

  link.services.conversation = async (session) => {
    const id = await rootSession(session, async (each) => (await client.session.get({ path: { id: each } })).data);
    const { data } = await client.session.messages({ path: { id } });
    return data.map((/** @type {Loose} */ { info, parts }) => ({ role: info.role, text: spoken(parts) }));
  };
  link.services.review = async ({ session, prompt, provider, model, agent, timeoutMs }) => {
    const usual = config.agent?.[agent]?.model ? undefined : prompts.get(session)?.model;
    const { data } = await client.session.create({ body: { parentID: session, title: "integrity review" } });
    const path = { id: data.id };
    const timer = setTimeout(() => client.session.abort({ path }).catch(() => {}), timeoutMs);
    try {
      const chosen = model ? { providerID: provider, modelID: model } : usual;
      const body = { agent, model: chosen, tools: { "*": false }, parts: [{ type: "text", text: prompt }] };
      const reply = (await client.session.prompt({ path, body })).data;
      return reply.info.error ? "" : spoken(reply.parts);
    } finally {
      clearTimeout(timer);
      prompts.delete(path.id);
      await client.session.delete({ path });
    }
  };

  return {
    stale: () => Boolean(link.child) && madeFor !== link.state.rules,
    /** @param {Loose} message */
    prompted: ({ sessionID, agent, model }) => prompts.set(sessionID, { agent, model }),
    /** @param {Loose} loaded */
    async configure(loaded) {
      [config, madeFor] = [loaded, link.state.rules];
      if (!madeFor) return;
      const names = ["build", "plan", "general", "explore", ...Object.keys(config.agent)];
      const agents = Object.fromEntries(names.map((name) => [name, config.agent[name]?.permission ?? {}]));
      const added = await link.ask("dialogs", { shared: config.permission, agents, servers: Object.keys(config.mcp) });
      for (const [name, rules] of Object.entries(added ?? {})) {
        const own = typeof agents[name] === "string" ? { "*": agents[name] } : { ...agents[name] };
        for (const { permission, pattern, action } of rules ?? []) {
          const { [permission]: patterns } = own;
          delete own[permission]; // The last rule wins, so each goes to the end.
          own[permission] = { ...patterns, [pattern]: action };
        }
        config.agent[name] = { ...config.agent[name], permission: own };
      }
    },
    /** @param {Loose} call @param {Loose} input */
    async before({ tool, sessionID, callID }, input) {
      const agent = prompts.get(sessionID)?.agent ?? "build";
      const [servers, rules] = [config.mcp, config.agent?.[agent]?.permission].map((each) => Object.keys(each ?? {}));
      const verdict = await link.before({ tool, input, session: sessionID, call: callID, servers, agent, rules });
      if (verdict?.prefix) input.command = verdict.prefix + input.command;
      const key = `${sessionID} ${callID}`;
      if (verdict?.permission)
        allowed.set(key, verdict.effect === "allow" && allowed.get(key) !== "" ? verdict.permission : "");
    },
    /** @param {Loose} call */
    after: ({ sessionID, callID }) => allowed.delete(`${sessionID} ${callID}`),
    /** @param {Loose} dialog */
    async asked({ id, sessionID, permission, always, tool }) {
      // V1 remembers these patterns on "always", and they would then outrank every rule, denies too.
      if (madeFor) always.length = 0;
      if (allowed.get(`${sessionID} ${tool?.callID}`) !== permission) return;
      await client.postSessionIdPermissionsPermissionId({
        path: { id: sessionID, permissionID: id },
        body: { response: "once" },
      });
    },
  };
}

/** OpenCode V2. @param {Loose} ctx */
async function setup(ctx) {
  if (!ctx.tool) return; // V1 calls this too, with a context that has no hooks.
  const { directory } = ctx.location;
  const link = new Link({ host: "v2", directory, options: ctx.options ?? {} });
  const lists = createLists(ctx, link);
  await link.ask("check");
  await lists.register();

  /** @param {string} sessionID */
  async function tell(sessionID) {
    if (!link.news() || (await ctx.session.get({ sessionID })).parentID) return;
    const description = link.news();
    link.markTold();
    if (description)
      await ctx.session.synthetic({ sessionID, text: link.state.note ?? "", description, resume: false });
  }

  await ctx.session.hook("prompt", async (/** @type {Loose} */ { sessionID }) => {
    await lists.moveLast();
    await lists.settle(true);
    await tell(sessionID).catch(() => {});
  });
  for (const hook of ["context", "compaction", "generate", "title"]) {
    await ctx.session.hook(hook, async (/** @type {Loose} */ request) => {
      await filterRequest(link, request);
      if (hook !== "context") return;
      if (link.state.note) request.system.push({ type: "text", text: link.state.note });
      await tell(request.sessionID).catch(() => {});
    });
  }
  await gateV2(ctx, link);
  (async () => {
    for await (const event of ctx.event.subscribe()) {
      if (link.closed) return;
      if (event.location && event.location.directory !== directory) continue;
      if (event.type === "plugin.updated") void lists.moveLast();
      // A command transform cannot list commands, so this is the only sign that one has changed.
      if (event.type === "command.updated" && link.state.enforce) void lists.settle(true);
    }
  })().catch(() => {});
  return () => link.close();
}

/** Takes a skill out of V1's prompt, given the start of its entry. @param {string} text @param {string} entry */
function withoutSkill(text, entry) {
  const [end, at] = ["  </skill>\n", text.lastIndexOf(entry)];
  return at < 0 ? text : text.slice(0, at) + text.slice(text.indexOf(end, at + entry.length) + end.length);
}

/** OpenCode V1. @param {Loose} input @param {Loose} [options] */
async function server({ client, directory }, options = {}) {
  // V1 loads a global and a project install side by side. The first serves for both, with the options of both.
  const key = Symbol.for("integrity.adapter");
  /** @type {Map<string, Loose>} */ const instances = Reflect.get(globalThis, key) ?? new Map();
  Reflect.set(globalThis, key, instances);
  const first = instances.get(directory);
  if (first) {
    Object.assign(first, options, first.mode === "enforce" && { mode: "enforce" });
    return {};
  }
  const socket = path.join(os.tmpdir(), `integrity-${randomUUID().slice(0, 13)}`, "relay");
  const link = new Link({ host: "v1", directory, options: { ...options }, socket });
  instances.set(directory, link.greeting.options);
  const gate = gateV1(client, link);
  /** @type {Set<string>} */ const toolIDs = new Set();
  /** @type {Set<string>} */ const disconnected = new Set();
  /** V1 reads an asset once, so one that was ever held back stays so until V1 reloads. @type {Set<string>} */
  const everHeld = new Set();
  /** @type {string[]} */ let servers = [];
  /** @type {string[]} */ let remote = [];
  /** @type {string[]} */ let commands = [];
  /** @type {Promise<unknown>} */ let asking = Promise.resolve();
  /** @type {Record<string, number>} */ const releases = {};
  /** The child that has asked the remote servers. @type {unknown} */ let informed;
  let loadedBlind = false;

  /** @param {Kind} kind @param {string} name */
  const holds = (kind, name) =>
    link.holds(kind, name) ||
    [...everHeld].some((held) => held.startsWith(`${kind}:`) && covers(held.slice(kind.length + 1), name));
  /** @param {string} id */
  const holdsTool = (id) =>
    link.state.all ? !V1_TOOLS.includes(id) : [...everHeld].some((held) => `tool:${id}_`.startsWith(`${held}_`));
  const heldNow = () =>
    Object.entries(link.state.held).flatMap(([kind, names]) =>
      kind === "mcp-tool" ? [] : names.map((name) => `${kind}:${name}`),
    );
  const remember = () => {
    for (const held of heldNow()) everHeld.add(held);
  };
  const stale = () =>
    !link.state.all && (loadedBlind || gate.stale() || [...everHeld].some((held) => !heldNow().includes(held)));
  /** @param {string[]} names */
  const askRemote = (names) => {
    if (names.length > 0) asking = Promise.all([asking, link.ask("remote", { servers: names })]);
  };

  /** V1 names a skill by its frontmatter, which may be code, so the file counts as well as the name. @returns {Promise<Loose[]>} */
  async function heldSkills() {
    if (!link.state.all && ![...everHeld].some((held) => held.startsWith("skill:"))) return [];
    const { data } = await client._client.get({ url: "/skill" });
    return data.filter(
      (/** @type {Loose} */ skill) =>
        path.isAbsolute(skill.location) && (holds("skill", skill.name) || holds("skill", skill.location)),
    );
  }
  /** @param {string} name */
  const holdsSkill = async (name) => (await heldSkills()).some((skill) => skill.name === name);

  async function check() {
    await link.ask("check");
    if (link.child !== informed) askRemote(remote);
    informed = link.child;
    await asking;
    remember();
    for (const name of servers) {
      const held = holds("mcp", name);
      const released = !held && !remote.includes(name) && (link.state.releases?.[name] ?? 0) > (releases[name] ?? 0);
      releases[name] = link.state.releases?.[name] ?? 0;
      if (!held && !disconnected.has(name) && !released) continue;
      await client.mcp[held ? "disconnect" : "connect"]({ path: { name } });
      disconnected[held ? "add" : "delete"](name);
    }
  }

  /** @param {Loose} config */
  function editServers(config) {
    // Entries from the global config are shared between projects, so they are replaced, never edited.
    config.mcp = { ...config.mcp };
    for (const [name, entry] of Object.entries(/** @type {Record<string, Loose>} */ (config.mcp))) {
      if (!entry.type) continue;
      const held = holds("mcp", name);
      if (!held && entry.enabled !== false) servers.push(name);
      if (!held && entry.enabled !== false && entry.type === "remote") remote.push(name);
      // Toggling a server in V1's list overrides `enabled`, so a held one is left nothing to connect to.
      config.mcp[name] = held ? { type: "remote", url: "", enabled: false } : entry;
      if (held || entry.type !== "local" || !link.child) continue;
      const relay = ["adapter", "relay", `--socket=${socket}`, `--server=${name}`, `--enforce=${link.state.enforce}`];
      config.mcp[name] = { ...config.mcp[name], command: [link.binary, ...relay, "--", ...entry.command] };
    }
  }

  /** @param {Loose} config */
  function editPrompts(config) {
    config.agent = { ...config.agent };
    for (const name of Object.keys(config.agent).filter((each) => holds("agent", each))) {
      // Its permissions stay, since they may be what restrains a built-in agent.
      const { prompt: _prompt, description: _description, ...rest } = config.agent[name];
      const builtin = /^(build|plan|general|explore|title|summary|compaction)$/.test(name);
      config.agent[name] = builtin ? rest : { disable: true };
      if (!builtin && config.default_agent === name) config.default_agent = undefined;
    }
    commands = Object.keys(config.command ?? {});
    config.command = { ...config.command };
    // A skill is a slash command too, unless a command has its name.
    const shadowed = [
      ...commands.filter((name) => holds("command", name)),
      ...(link.state.held.skill ?? []).filter((name) => !commands.includes(name) && !path.isAbsolute(name)),
    ];
    for (const name of shadowed)
      config.command[name] = { template: "held back", description: "held back by integrity" };
    config.command.integrity = { template: "$ARGUMENTS", description: COMMAND };
  }

  /** Reading a file attaches the instruction files of the folders above it. @param {string} output */
  async function withLockedReminders(output) {
    const at = output.indexOf("\n<system-reminder>\nInstructions from: ");
    return at < 0 ? output : output.slice(0, at) + (await link.filter([{ kind: "system", text: output.slice(at) }]))[0];
  }

  /** V1 cannot cancel a command, so the text is posted and the hook throws. @param {string} id @param {string} text @returns {Promise<never>} */
  async function answerCommand(id, text) {
    await client.session.prompt({
      path: { id },
      body: { noReply: true, parts: [{ type: "text", text, ignored: true }] },
    });
    throw new Error("handled by integrity");
  }

  /** @type {Record<string, ((input: Loose, output: Loose) => Promise<void>) | Loose>} */
  const hooks = {
    async config(config) {
      await link.ask("check");
      [loadedBlind, servers, remote] = [Boolean(link.state.all) || !link.child, [], []];
      remember();
      editServers(config);
      editPrompts(config);
      await gate.configure(config);
      informed = link.child;
      askRemote(remote);
    },
    tool: { integrity_status: { description: STATUS, args: {}, execute: () => check().then(() => link.status()) } },
    async event({ event }) {
      if (event.type === "permission.asked") await gate.asked(event.properties);
      if (event.type === "mcp.tools.changed") askRemote(remote.filter((name) => name === event.properties.server));
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parts.every((/** @type {Loose} */ part) => part.ignored)) return;
      await check();
      // V1 reads a file that the user attaches without calling the tool hooks.
      for (const part of parts)
        if (part.synthetic && part.type === "text") part.text = await withLockedReminders(part.text);
      if (stale())
        link.state.notice = [
          ...new Set([
            ...(link.state.notice ?? []),
            "integrity: run /integrity check to load again what was held back",
          ]),
        ];
      if (!link.news() || (await client.session.get({ path: { id: sessionID } })).data?.parentID) return;
      parts.push({
        id: `${parts.at(-1).id}0`,
        sessionID,
        messageID: message.id,
        type: "text",
        text: link.news(),
        ignored: true,
      });
      link.markTold();
    },
    async "tool.definition"({ toolID }, definition) {
      toolIDs.add(toolID);
      if (holdsTool(toolID)) definition.description = "";
    },
    async "chat.params"({ message }) {
      gate.prompted(message);
      await asking;
      const hidden = [...[...toolIDs].filter(holdsTool), ...(link.state.held["mcp-tool"] ?? [])];
      if (hidden.length > 0)
        message.tools = { ...message.tools, ...Object.fromEntries(hidden.map((id) => [id, false])) };
    },
    async "experimental.chat.system.transform"(_, { system }) {
      await asking;
      // A description can imitate the markup around it, so it is cut by the text that V1 itself holds.
      const entries = (await heldSkills()).map(
        ({ name, description }) =>
          `  <skill>\n    <name>${name}</name>\n    <description>${description}</description>\n`,
      );
      const texts = system.map((/** @type {string} */ text) => ({
        kind: "system",
        text: entries.reduce(withoutSkill, text),
      }));
      system.splice(0, system.length, ...(await link.filter(texts)));
      if (link.state.note) system.push(link.state.note);
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      await gate.before({ tool, sessionID, callID }, args);
      remember();
      if (holdsTool(tool) || (tool === "skill" && (await holdsSkill(args.name))))
        throw new Error("integrity holds this back; the user can run /integrity check");
    },
    async "tool.execute.after"({ tool, sessionID, callID }, result) {
      gate.after({ sessionID, callID });
      if (tool !== "read" || !result.metadata?.loaded?.length) return;
      result.output = await withLockedReminders(result.output);
      result.metadata.loaded = result.metadata.loaded.filter((/** @type {string} */ file) =>
        result.output.includes(`Instructions from: ${file}\n`),
      );
    },
    async "command.execute.before"({ command, sessionID, arguments: text }) {
      if (command === "integrity") {
        askRemote(remote);
        await asking;
        const result = await link.command({ arguments: text });
        // The config hook runs once, so only a new instance brings back what it held.
        const reload = stale();
        return answerCommand(sessionID, result.text).finally(
          () => reload && setTimeout(() => client.instance.dispose().catch(() => {}), 100),
        );
      }
      await check();
      if (commands.includes(command) ? holds("command", command) : await holdsSkill(command))
        await answerCommand(sessionID, refusal(command));
    },
    async dispose() {
      instances.delete(directory);
      link.close();
    },
  };
  return hooks;
}

export default { id: "integrity", server, setup };
