// Entries from V1's global config are shared between projects, so they are replaced, never edited.
/** @import { Client } from "../client.js" */
/** @import { Untyped } from "../types.js" */
import path from "node:path";
import { COMMAND_DESCRIPTION, HELD_DESCRIPTION } from "../messages.js";

/**
 * Returns the names of the project's commands.
 * @param {Client} child @param {Untyped} config
 */
export async function editConfig(child, config) {
  for (const key of ["agent", "command"]) config[key] = { ...config[key] };
  const commands = Object.keys(config.command);
  await child.ask("check");
  holdBack(child, config);
  const servers = Object.keys(config.mcp ?? {});
  const agents = Object.fromEntries(Object.entries(config.agent).map(([name, agent]) => [name, agent?.permission ?? {}]));
  const edits = child.connection && (await child.ask("config", { servers, permission: config.permission, agents }));
  child.greeting.loaded = edits?.loaded ?? { unchecked: true };
  watchServers(child, config, edits?.relay);
  for (const [name, rules] of Object.entries(edits?.rules ?? {}))
    config.agent[name] = { ...config.agent[name], permission: withRules(agents[name], rules ?? []) };
  config.command.integrity = { template: "$ARGUMENTS", description: COMMAND_DESCRIPTION };
  return commands;
}

/** The servers that V1 connects to, or those of one type. @param {Untyped} config @param {string} [type] */
export const serverNames = (config, type) =>
  Object.entries(config.mcp ?? {}).flatMap(([name, each]) =>
    each?.type && each.enabled !== false && each.type === (type ?? each.type) ? [name] : [],
  );

/**
 * Holds back or relays each server. A later plugin may add more, and no hook comes after it, so this is done whenever the list is read.
 * @param {Client} child @param {Untyped} config @param {string[] | undefined} relay
 */
function watchServers(child, config, relay) {
  let servers = { ...config.mcp };
  const seen = new WeakSet();
  /** @param {Untyped} server */
  const needsRelay = ({ type, command }) => relay && type === "local" && Array.isArray(command) && !command.includes(relay[2]);

  function get() {
    const fresh = Object.entries(servers).filter(([, server]) => server?.type && (!seen.has(server) || needsRelay(server)));
    for (const [name, server] of fresh) {
      // Toggling a server in V1's list overrides `enabled`, so a held one is left nothing to connect to.
      if (child.holds("mcp", name)) servers[name] = { type: "remote", url: "", enabled: false };
      else if (needsRelay(server))
        servers[name] = { ...server, command: [child.binary, ...(relay ?? []), name, "--", ...child.pinned(name, server.command)] };
      seen.add(servers[name]);
    }
    if (fresh.length > 0) void child.report("servers", { servers: { ...servers } });
    return servers;
  }
  /** @param {Untyped} next */
  function set(next) {
    servers = { ...next };
  }
  Object.defineProperty(config, "mcp", { get, set, enumerable: true, configurable: true });
}

/** @param {Client} child @param {Untyped} config */
function holdBack(child, config) {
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
