/** @import { Client } from "../client.js" */
/** @import { Kind, Untyped } from "../types.js" */
import { commandRefusal, HELD_DESCRIPTION } from "../messages.js";
import { idPart } from "../names.js";
import { transformLast } from "./order.js";

/** The servers whose names V2 turns into a tool namespace. @param {string | undefined} namespace @param {string[]} servers */
export const serversIn = (namespace, servers) => servers.filter((name) => idPart(name) === namespace);

/** @param {Untyped} agent */
const agentText = ({ id, system, description }) => ({ id, system, description });

/**
 * Keeps V2's lists in step with the child. Transforms cannot wait, so outside `warn` whatever
 * appears in one is held back until a check that began after it appeared has ended.
 * @param {Untyped} ctx @param {Client} child @param {{tool: Untyped, command: Untyped}} own the entries that integrity adds
 */
export function createLists(ctx, child, own) {
  /** By list, each entry as JSON, and whether a check has covered it. @type {Record<string, Map<string, boolean>>} */ const checked = {};
  /** The inputs from which each list was last built. @type {Record<string, string>} */ const builtFrom = {};
  /** The MCP tools, by their JSON. @type {Map<string, Untyped>} */ let tools = new Map();
  /** @type {Set<string>} */ let allowedTools = new Set();
  /** @type {Map<string, Untyped>} */ const builtinAgents = new Map();
  /** @type {Set<string>} */ let builtinCommands = new Set();
  /** @type {string[]} */ let servers = [];
  /** @type {string[]} */ let heldCommands = [];
  /** The commands that may be a server's prompts, by name. @type {Map<string, Untyped>} */ let prompts = new Map();
  /** What the child must know of two lists, by op. @type {Record<string, {json: string, body: Untyped}>} */ const reports = {};
  /** @type {Untyped} */ let lateServers;
  /** @type {Promise<void> | undefined} */ let queuedSync;
  let queue = Promise.resolve();
  let wantCheck = false;
  /** Until V2 has set up its plugins, the check that ours began with covers all that appears. */ let started = false;

  /** @param {() => Promise<void>} work */
  const enqueue = (work) => (queue = queue.then(work).catch(() => {}));
  const listCommands = async () => /** @type {Untyped[]} */ ((await ctx.command.list()).data);
  async function updateHeldCommands() {
    const unchecked = (child.state.all ? await listCommands() : []).filter((command) => !builtinCommands.has(JSON.stringify(command)));
    const { command = [], "mcp-prompt": prompt = [] } = child.state.held;
    heldCommands = [...new Set([...command, ...prompt, ...unchecked.map(({ name }) => name)])].sort();
  }
  async function listPrompts() {
    const commands = (servers.length > 0 ? await listCommands() : []).filter(({ name }) => name.includes(":"));
    // One that is held back has lost its own description.
    prompts = new Map(commands.map((each) => [each.name, (each.description === HELD_DESCRIPTION && prompts.get(each.name)) || each]));
    return [...prompts.values()];
  }
  /** Reports whether the list differs from the last. @param {string} op @param {Untyped} body */
  function noteList(op, body) {
    const json = JSON.stringify(body);
    const differs = json !== reports[op]?.json;
    if (differs) reports[op] = { json, body: JSON.parse(json) }; // The entries are drafts, which do not outlast the transform.
    return differs;
  }
  /** @param {string} list */
  function inputs(list) {
    if (list === "mcp") return JSON.stringify([child.state.run, child.state.allServers, child.holding && verdicts("mcp")]);
    if (list === "tool") return JSON.stringify([servers, child.holding && [...tools.keys()].map((key) => allowedTools.has(key))]);
    if (!child.holding) return "";
    if (list === "command") return heldCommands.join();
    return JSON.stringify(verdicts(/** @type {Kind} */ (list)));
  }
  /** @param {Kind} kind */
  const verdicts = (kind) => [child.state.all, child.state.held[kind], [...(checked[kind]?.values() ?? [])]];

  /** Shows the child the tools, after a new check if asked, and reloads each list whose verdicts changed. */
  function sync({ check = false } = {}) {
    wantCheck ||= check;
    queuedSync ??= enqueue(async () => {
      const checking = wantCheck;
      [queuedSync, wantCheck] = [undefined, false];
      const covered = Object.entries(checked).map(([list, entries]) => ({ list, keys: checking ? [...entries.keys()] : [] }));
      if (checking) await child.ask("check");
      for (const [op, { body }] of Object.entries(reports)) await child.report(op, body);
      for (const { list, keys } of covered) for (const key of keys) if (checked[list].has(key)) checked[list].set(key, true);
      const commands = await listPrompts();
      const keys = [...tools.keys()];
      const verdict = servers.length > 0 ? await child.ask("tools", { tools: [...tools.values()], commands }) : undefined;
      allowedTools = new Set(keys.filter((_, index) => verdict?.allowed[index]));
      await updateHeldCommands();
      for (const list of Object.keys(builtFrom)) if (builtFrom[list] !== inputs(list)) await ctx[list].reload();
    });
    return queuedSync;
  }

  /** The entries that must not be used now. @template T @param {Kind} kind @param {T[]} entries @param {(entry: T) => string[]} namesOf */
  function held(kind, entries, namesOf) {
    const before = started || kind === "mcp" ? checked[kind] : undefined;
    const keys = entries.map((entry) => JSON.stringify(entry));
    checked[kind] = new Map(keys.map((key) => [key, !before || before.get(key) === true]));
    if (before && keys.some((key) => !before.has(key))) void sync({ check: true });
    if (!child.holding) return [];
    return entries.filter((entry, index) => !checked[kind].get(keys[index]) || namesOf(entry).some((name) => child.holds(kind, name)));
  }

  /** @type {Record<string, (editor: Untyped) => void>} */
  const editors = {
    mcp(editor) {
      /** @type {[string, Untyped][]} */ const entries = editor.list();
      // The tools of a server outlast its declaration by a moment.
      servers = [...new Set([...servers, ...entries.map(([name]) => name)])];
      // One that is only disabled starts when it is toggled in the server list.
      const gone = held("mcp", entries, ([name]) => [name]).map(([name]) => name);
      for (const [name, { command }] of entries) {
        if (gone.includes(name)) editor.remove(name);
        else if (Array.isArray(command) && child.pinned(name, command) !== command)
          editor.update(name, (/** @type {Untyped} */ server) => void Object.assign(server, { command: child.pinned(name, command) }));
      }
    },
    tool(editor) {
      const before = [...tools.keys()].join();
      tools = new Map();
      for (const { id, name, description, input, output, options } of editor.list()) {
        const owners = serversIn(options?.namespace, servers);
        // A server may share a namespace with the built-ins. Their schemas are functions, which no server can send.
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
      const skills = /** @type {Untyped[]} */ (editor.list()).filter((skill) => !/^[\\/]builtin[\\/]/.test(skill.path));
      const texts = skills.map(({ id, path, description, content }) => ({ name: id, path, description, content }));
      if (noteList("skills", { skills: texts })) void sync();
      for (const { id } of held("skill", skills, (skill) => [skill.path, skill.id])) editor.remove(id);
    },
    agent(editor) {
      /** @type {Untyped[]} */ const all = editor.list().map(agentText);
      const agents = all.filter((agent) => JSON.stringify(agent) !== JSON.stringify(builtinAgents.get(agent.id)));
      for (const { id } of held("agent", agents, (agent) => [agent.id])) {
        if (builtinAgents.has(id)) editor.update(id, (/** @type {Untyped} */ agent) => void Object.assign(agent, builtinAgents.get(id)));
        else editor.remove(id);
      }
    },
    command(editor) {
      for (const name of child.holding ? heldCommands : [])
        editor.add({ name, description: HELD_DESCRIPTION, execute: () => Promise.reject(new Error(commandRefusal(name))) });
      editor.add({ ...own.command });
    },
  };

  /** OpenCode drops a plugin whose transform throws, and starts all that it held back. @param {string} list */
  const safely =
    (list, edit = editors[list]) =>
    (/** @type {Untyped} */ editor) => {
      try {
        edit(editor);
        builtFrom[list] = inputs(list);
      } catch {
        child.fail(`OpenCode's ${list} list has a shape that it does not know`);
      }
    };

  /** Sees the servers that later plugins add. @param {Untyped} editor */
  function editAddedServers(editor) {
    /** @type {[string, Untyped][]} */ const entries = editor.list();
    servers = [...new Set([...servers, ...entries.map(([name]) => name)])];
    if (noteList("servers", { servers: Object.fromEntries(entries) })) void sync();
    for (const [name] of entries) if (child.holds("mcp", name)) editor.remove(name);
  }

  /** A transform cannot list commands, so when all are held back they are named by an edit that lands late. @param {Untyped} editor */
  function editCommands(editor) {
    editors.command(editor);
    if (builtinCommands.size === 0 || !child.state.all) return;
    updateHeldCommands()
      .then(() => editors.command(editor))
      .catch(() => {});
  }

  /** Puts `editAddedServers` behind the later plugins. Moved while they load, it would have V2 start a half-built list of servers. */
  const pluginsLoaded = () =>
    enqueue(async () => {
      started = true;
      const previous = lateServers;
      lateServers = await ctx.mcp.transform(safely("mcp", editAddedServers));
      await previous?.dispose();
    });

  /** A turn can come ahead of the event that tells of the plugins. */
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
    await ctx.agent.transform((/** @type {Untyped} */ editor) => {
      for (const agent of editor.list()) builtinAgents.set(agent.id, agentText(agent));
    });
    for (const list of ["skill", "agent"]) await transformLast(ctx[list], safely(list));
  }

  /** @param {string} server */
  const hasTools = (server) => [...tools.values()].some((tool) => tool.servers.includes(server));
  /** @param {string} id */
  const isServerTool = (id) => [...tools.values()].some((tool) => tool.id === id);
  return { register, sync, pluginsLoaded, beginTurn, hasTools, isServerTool };
}
