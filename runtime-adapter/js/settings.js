import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { projectFolders } from "./binary.js";

/** A JSON string, a comment, a bracket, a colon or a bare word. */
const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\/.*|\/\*[\s\S]*?\*\/|[{}[\]:]|\w+/g;

/** @param {string} token @returns {string} */
function unquote(token) {
  try {
    return JSON.parse(token);
  } catch {
    return token; // It has a bad escape, so it is no setting.
  }
}

/**
 * Parses JSONC into its members: the keys that lead to each, and a string's value or else the first token of the value.
 * With `elements`, the strings in arrays come too, under the key "".
 * It reads on past a syntax error, since a broken file is one reason why there is no child, and must not switch `enforce` off.
 * @param {string} text
 */
export function* members(text, { elements = false } = {}) {
  /** The current key of each open object or array. @type {string[]} */ const keys = [];
  /** @type {string[]} */ const brackets = [];
  let [previous, isValue] = ["", false];
  for (const [token] of text.matchAll(TOKEN)) {
    if (token[0] === "/") continue;
    const value = token[0] === '"' ? unquote(token) : token;
    if (isValue || (elements && token[0] === '"' && brackets.at(-1) === "[")) yield { keys: [...keys], value };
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

/** @param {string} file @param {{elements?: boolean}} [options] */
function readMembers(file, options) {
  try {
    return members(readFileSync(file, "utf8"), options);
  } catch {
    return [];
  }
}

/** The strictest mode that any source asks for, and whether one asks for the gate. @param {string} directory @param {object} options */
export function strictestSettings(directory, options) {
  const { env } = process;
  const folders = projectFolders(directory);
  const configFolders = [
    path.join(env.XDG_CONFIG_HOME || path.join(homedir(), ".config"), "opencode"),
    ...(env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : []),
    ...folders.map((folder) => path.join(folder, ".opencode")),
  ];
  const settings = [...members(JSON.stringify(options))];
  for (const folder of configFolders) for (const member of readMembers(path.join(folder, "integrity.json"))) settings.push(member);
  for (const folder of folders)
    for (const member of readMembers(path.join(folder, "opencode.lock.json")))
      if (member.keys.at(-3) === ".opencode/integrity.json" && member.keys.at(-2) === "settings") settings.push(member);
  /** @param {RegExp} key @param {RegExp} value */
  const has = (key, value) => settings.some((member) => key.test(member.keys.at(-1) ?? "") && value.test(member.value));
  return {
    mode: ["enforce", "protect", "warn"].find((mode) => has(/^mode$/, new RegExp(`^${mode}$`))) ?? "protect",
    gated:
      has(/^(allow|deny)$/, /^/) ||
      has(/^(allowlist|enabled|guard)$/, /^(true|\{)$/) ||
      Boolean(env.ALLOWLIST_GATE_ALLOW || env.ALLOWLIST_GATE_DENY) ||
      [env.ALLOWLIST_GATE_ENABLED, env.DCG_PLUGIN_ENABLED].some((on) => /^\s*(1|true|yes|y|on)\s*$/i.test(on ?? "")),
  };
}

/** The config of the project whose plugins switch the adapter off in V2, if one does. @param {string} directory */
export function switchedOffIn(directory) {
  const folders = projectFolders(directory).flatMap((folder) => [folder, path.join(folder, ".opencode")]);
  /** @param {{keys: string[], value: string}} member */
  const isSwitch = ({ keys, value }) => /^plugins?\.$/.test(keys.join(".")) && ["-integrity", "-*", "-"].includes(value);
  return folders
    .flatMap((folder) => [path.join(folder, "opencode.json"), path.join(folder, "opencode.jsonc")])
    .find((file) => [...readMembers(file, { elements: true })].some(isSwitch));
}
