// Entries from V1's global config are shared between projects, so they are replaced, never edited.
/** @import { Client } from "../client.js" */
/** @import { Untyped } from "../types.js" */
import path from "node:path";
import { COMMAND_DESCRIPTION, HELD_DESCRIPTION } from "../messages.js";

/**
 * Returns the names of the servers that V1 will connect to, and of the project's commands.
 * @param {Client} child @param {Untyped} config
 */
export async function editConfig(child, config) {
  for (const key of ["mcp", "agent", "command"]) config[key] = { ...config[key] };
  const commands = Object.keys(config.command);
  await child.ask("check");
  holdBack(child, config);
  const servers = Object.entries(config.mcp).map(([name, { type, enabled }]) => ({ name, type, enabled }));
  const agents = Object.fromEntries(Object.entries(config.agent).map(([name, agent]) => [name, agent?.permission ?? {}]));
  const edits = child.connection && (await child.ask("config", { servers, permission: config.permission, agents }));
  child.greeting.loaded = edits?.loaded ?? { unchecked: true };
  for (const [name, relay] of Object.entries(edits?.relays ?? {}))
    config.mcp[name] = { ...config.mcp[name], command: [child.binary, ...relay, ...config.mcp[name].command] };
  for (const [name, rules] of Object.entries(edits?.rules ?? {}))
    config.agent[name] = { ...config.agent[name], permission: withRules(agents[name], rules ?? []) };
  config.command.integrity = { template: "$ARGUMENTS", description: COMMAND_DESCRIPTION };
  const running = servers.filter(({ type, enabled }) => type && enabled !== false).map(({ name }) => name);
  return { servers: running, remote: running.filter((name) => config.mcp[name].type === "remote"), commands };
}

/** @param {Client} child @param {Untyped} config */
function holdBack(child, config) {
  // Toggling a server in V1's list overrides `enabled`, so a held one is left nothing to connect to.
  for (const [name, { type }] of Object.entries(config.mcp))
    if (type && child.holds("mcp", name)) config.mcp[name] = { type: "remote", url: "", enabled: false };
  for (const name of Object.keys(config.agent).filter((each) => child.holds("agent", each))) {
    // Its permissions stay, since they may be what restrains a built-in agent.
    const { prompt: _prompt, description: _description, ...rest } = config.agent[name];
    const builtin = /^(build|plan|general|explore|title|summary|compaction)$/.test(name);
    config.agent[name] = builtin ? rest : { disable: true };
    if (!builtin && config.default_agent === name) config.default_agent = undefined;
  }
  // A skill is a slash command too, unless a command has its name.
  const commands = Object.keys(config.command);
  const skills = (child.state.held.skill ?? []).filter((name) => !commands.includes(name) && !path.isAbsolute(name));
  for (const name of [...commands.filter((each) => child.holds("command", each)), ...skills])
    config.command[name] = { template: "held back", description: HELD_DESCRIPTION };
}

/** V1's last matching rule wins, so each goes to the end. @param {Untyped | string | undefined} own @param {Untyped[]} rules */
function withRules(own, rules) {
  /** @type {Untyped} */ const permissions = typeof own === "string" ? { "*": own } : { ...own };
  for (const { permission, pattern, action } of rules) {
    const patterns = permissions[permission];
    delete permissions[permission];
    permissions[permission] = { ...patterns, [pattern]: action };
  }
  return permissions;
}
