/** @import { Client } from "../client.js" */
/** @import { Kind, Untyped } from "../types.js" */
import { commandRefusal, HELD_DESCRIPTION } from "../messages.js";

/** The servers whose names V2 turns into a tool namespace. @param {string | undefined} namespace @param {string[]} servers */
export const serversIn = (namespace, servers) => servers.filter((name) => name.replace(/[^A-Za-z0-9_-]/g, "_") === namespace);

/** @param {Untyped} agent */
const agentText = ({ id, system, description }) => ({ id, system, description });

/**
 * Keeps V2's lists in step with the child. Transforms cannot wait, so in `enforce` whatever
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
  /** @type {Untyped[]} */ let lateTransforms = [];
  /** @type {Promise<void> | undefined} */ let queuedSync;
  let queue = Promise.resolve();
  let wantCheck = false;

  /** @param {() => Promise<void>} work */
  const enqueue = (work) => (queue = queue.then(work).catch(() => {}));
  const listCommands = async () => /** @type {Untyped[]} */ ((await ctx.command.list()).data);
  async function updateHeldCommands() {
    const unchecked = (child.state.all ? await listCommands() : []).filter((command) => !builtinCommands.has(JSON.stringify(command)));
    heldCommands = [...new Set([...(child.state.held.command ?? []), ...unchecked.map(({ name }) => name)])].sort();
  }
  /** @param {string} list */
  function inputs(list) {
    if (!child.state.enforce) return "";
    if (list === "tool") return [...tools.keys()].map((key) => allowedTools.has(key)).join();
    if (list === "command") return heldCommands.join();
    return JSON.stringify([child.state.all, child.state.held[/** @type {Kind} */ (list)], [...(checked[list]?.values() ?? [])]]);
  }

  /** Shows the child the tools, after a new check if asked, and reloads each list whose verdicts changed. */
  function sync({ check = false } = {}) {
    wantCheck ||= check;
    queuedSync ??= enqueue(async () => {
      const checking = wantCheck;
      [queuedSync, wantCheck] = [undefined, false];
      if (checking) {
        const covered = Object.entries(checked).map(([list, entries]) => ({ list, keys: [...entries.keys()] }));
        await child.ask("check");
        for (const { list, keys } of covered) for (const key of keys) if (checked[list].has(key)) checked[list].set(key, true);
      }
      const keys = [...tools.keys()];
      const verdict = await child.ask("tools", { tools: [...tools.values()] });
      allowedTools = new Set(keys.filter((_, index) => verdict?.allowed[index]));
      await updateHeldCommands();
      for (const list of Object.keys(builtFrom)) if (builtFrom[list] !== inputs(list)) await ctx[list].reload();
    });
    return queuedSync;
  }

  /** The entries that must not be used now. @template T @param {Kind} kind @param {T[]} entries @param {(entry: T) => string[]} namesOf */
  function held(kind, entries, namesOf) {
    const before = checked[kind];
    const keys = entries.map((entry) => JSON.stringify(entry));
    checked[kind] = new Map(keys.map((key) => [key, !before || before.get(key) === true]));
    if (before && keys.some((key) => !before.has(key))) void sync({ check: true });
    if (!child.state.enforce) return [];
    return entries.filter((entry, index) => !checked[kind].get(keys[index]) || namesOf(entry).some((name) => child.holds(kind, name)));
  }

  /** @type {Record<string, (editor: Untyped) => void>} */
  const editors = {
    mcp(editor) {
      /** @type {[string, Untyped][]} */ const entries = editor.list();
      // The tools of a server outlast its declaration by a moment.
      servers = [...new Set([...entries.map(([name]) => name), ...servers])];
      // One that is only disabled starts when it is toggled in the server list.
      for (const [name] of held("mcp", entries, ([name]) => [name])) editor.remove(name);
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
        if (child.state.enforce && !allowedTools.has(key)) editor.remove(id);
      }
      if (before !== [...tools.keys()].join()) void sync();
      editor.add({ ...own.tool });
    },
    skill(editor) {
      const skills = /** @type {Untyped[]} */ (editor.list()).filter((skill) => !/^[\\/]builtin[\\/]/.test(skill.path));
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
      for (const name of child.state.enforce ? heldCommands : [])
        editor.add({ name, description: HELD_DESCRIPTION, execute: () => Promise.reject(new Error(commandRefusal(name))) });
      editor.add({ ...own.command });
    },
  };

  /** OpenCode drops a plugin whose transform throws, and starts all that it held back. @param {string} list */
  const transform = (list, edit = editors[list]) =>
    ctx[list].transform((/** @type {Untyped} */ editor) => {
      try {
        edit(editor);
        builtFrom[list] = inputs(list);
      } catch {
        child.fail(`OpenCode's ${list} list has a shape that it does not know`);
      }
    });

  /** What is on disk is added after every plugin's transforms, so ours must go to the end of the queue, again after each reload. */
  const moveLast = () =>
    enqueue(async () => {
      const previous = lateTransforms;
      lateTransforms = [await transform("skill"), await transform("agent"), await transform("command")];
      for (const registration of previous) await registration.dispose();
    });

  async function register() {
    heldCommands = child.state.held.command ?? [];
    await transform("mcp");
    await transform("tool");
    await transform("command", (editor) => {
      editors.command(editor);
      if (builtinCommands.size === 0) return;
      // A command can be the very first request, before `moveLast`. An edit that lands late also outdoes those on disk.
      updateHeldCommands()
        .then(() => editors.command(editor))
        .catch(() => {});
    });
    builtinCommands = new Set((await listCommands()).map((command) => JSON.stringify(command)));
    await ctx.agent.transform((/** @type {Untyped} */ editor) => {
      for (const agent of editor.list()) builtinAgents.set(agent.id, agentText(agent));
    });
  }

  /** @param {string} server */
  const hasTools = (server) => [...tools.values()].some((tool) => tool.servers.includes(server));
  return { register, sync, moveLast, hasTools };
}
