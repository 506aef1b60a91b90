/** @import { Untyped } from "../types.js" */
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import path from "node:path";
import { Client } from "../client.js";
import { isV1Builtin } from "../fallback.js";
import { commandRefusal, STATUS_DESCRIPTION } from "../messages.js";
import { editConfig, serverNames } from "./config.js";
import { createV1Gate } from "./gate.js";
import { createV1Notices } from "./notices.js";

/** OpenCode V1's entry point. @param {Untyped} input @param {Untyped} [options] */
export async function server({ client: api, directory }, options = {}) {
  // V1 loads a global and a project install side by side. The first serves for both, with the options of both.
  const key = Symbol.for("integrity.adapter");
  /** @type {Map<string, Untyped>} */ const instances = Reflect.get(globalThis, key) ?? new Map();
  Reflect.set(globalThis, key, instances);
  const first = instances.get(directory);
  if (first) {
    Object.assign(first, options, { mode: ["enforce", "protect", "warn"].find((mode) => [first.mode, options.mode].includes(mode)) });
    return {};
  }
  const socket = path.join(tmpdir(), `integrity-${randomUUID().slice(0, 13)}`, "relay");
  const child = new Client({ host: "v1", directory, options: { ...options }, socket });
  instances.set(directory, child.greeting.options);
  async function dispose() {
    instances.delete(directory);
    child.close();
  }
  return { ...createV1Hooks(api, child), dispose };
}

/**
 * @param {Untyped} api V1's API client @param {Client} child
 * @returns {Record<string, ((input: Untyped, output: Untyped) => Promise<void>) | Untyped>}
 */
export function createV1Hooks(api, child) {
  /** @type {Untyped} */ let config = {};
  /** @type {string[]} */ let commands = [];
  /** V1 reads its skills once. @type {{skills: Untyped[]} | undefined} */ let loaded;
  /** @type {Set<string>} */ const toolIDs = new Set();
  /** @type {Set<string>} */ const disconnected = new Set();
  /** Settles once the child has the remote servers' lists. @type {Promise<unknown>} */ let listed = Promise.resolve();
  const gate = createV1Gate(api, child, () => config);
  const notices = createV1Notices(api, child);
  const remoteServers = () => serverNames(config, "remote");

  /** A file's tools are named after it. @param {string} id */
  const holdsTool = (id) => (child.state.all ? !isV1Builtin(id) : child.state.held.tool?.some((file) => `${id}_`.startsWith(`${file}_`)));
  /** @param {string[]} servers */
  function listRemote(servers) {
    if (servers.length > 0) listed = Promise.all([listed, child.ask("remote", { servers })]);
    return listed;
  }

  async function loadedSkills() {
    loaded ??= {
      skills: /** @type {Untyped[]} */ ((await api._client.get({ url: "/skill" })).data)
        .filter(({ location }) => path.isAbsolute(location))
        .map(({ name, location, description, content }) => ({ name, path: location, description, content })),
    };
    return loaded;
  }
  /** V1 names a skill by its frontmatter, which may be code, so the file counts as well as the name. */
  async function heldSkills() {
    if (!child.state.all && !child.state.held.skill) return [];
    return (await loadedSkills()).skills
      .filter((skill) => child.holds("skill", skill.name) || child.holds("skill", skill.path))
      .map(({ name, description }) => ({ name, description }));
  }
  /** @param {string} name */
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

  /** Reading a file attaches the instruction files of the folders above it. @param {string} output */
  async function filterReminders(output) {
    const at = output.indexOf("\n<system-reminder>\nInstructions from: ");
    return at < 0 ? output : output.slice(0, at) + (await child.filter([{ kind: "system", text: output.slice(at) }]))[0];
  }

  /** V1 cannot cancel a command, so the text is posted and the hook throws. @param {string} id @param {string} text */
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
      if (parts.every((/** @type {Untyped} */ part) => part.ignored)) return;
      await beginTurn();
      // V1 reads a file that the user attaches without calling the tool hooks.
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
      const hidden = [...[...toolIDs].filter(holdsTool), ...(child.state.held["mcp-tool"] ?? [])];
      if (hidden.length > 0) message.tools = { ...message.tools, ...Object.fromEntries(hidden.map((id) => [id, false])) };
    },
    async "experimental.chat.system.transform"(_, { system }) {
      await listed;
      const texts = system.map((/** @type {string} */ text) => ({ kind: "system", text }));
      system.splice(0, system.length, ...(await child.filter(texts, await heldSkills())));
      system.push(...child.systemTexts());
      notices.onRequest();
    },
    async "tool.execute.before"(call, { args }) {
      await gate.before(call, args);
      if (holdsTool(call.tool) || (call.tool === "skill" && (await holdsSkill(args.name))))
        throw new Error("integrity holds this back; the user can run /integrity check");
    },
    async "tool.execute.after"(call, result) {
      gate.after(call);
      if (call.tool !== "read" || !result.metadata?.loaded?.length) return;
      result.output = await filterReminders(result.output);
      const isKept = (/** @type {string} */ file) => result.output.includes(`Instructions from: ${file}\n`);
      result.metadata.loaded = result.metadata.loaded.filter(isKept);
    },
    async "command.execute.before"({ command, sessionID, arguments: text }) {
      if (command === "integrity") {
        await Promise.all([listRemote(remoteServers()), loadedSkills().then((skills) => child.report("skills", skills))]);
        const report = await child.command(text);
        child.notices.skip(sessionID); // The report says all that a notice would.
        const { reload } = child.state;
        return answerCommand(sessionID, report).finally(() => reload && setTimeout(() => api.instance.dispose().catch(() => {}), 100));
      }
      await beginTurn();
      const held = commands.includes(command) ? child.holds("command", command) : await holdsSkill(command);
      if (held || child.state.held["mcp-prompt"]?.includes(command)) await answerCommand(sessionID, commandRefusal(command));
    },
  };
}
