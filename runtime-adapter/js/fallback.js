// The decisions for when there is no child. They all lean towards holding back.
/** @import { PromptText, State, ToolCall } from "./types.js" */

const READ_ONLY_TOOLS = ["read", "grep", "glob", "question", "integrity_status"];
const OTHER_V1_TOOLS = "invalid bash edit write apply_patch task webfetch websearch todowrite skill lsp plan_exit".split(" ");

/** @param {string} tool */
export const isReadOnly = (tool) => READ_ONLY_TOOLS.includes(tool);
/** @param {string} tool */
export const isV1Builtin = (tool) => isReadOnly(tool) || OTHER_V1_TOOLS.includes(tool);

/**
 * Without a binary only `enforce` holds anything back: `protect` must not stop a teammate who has not installed it.
 * @param {State} last @param {string} cause @param {boolean} noBinary @returns {State}
 */
export function fallbackState({ mode, gated, held, run, rules }, cause, noBinary) {
  if (noBinary && mode === "protect") mode = "warn";
  const effect =
    { enforce: "this project's assets are held back", protect: "the servers' tools are held back" }[mode] ?? "nothing is checked";
  const notice = [`integrity is not running: ${cause}`, `until it runs again, ${effect}; it is retried on every turn`];
  const note = `integrity is not running, so ${effect}.`;
  return { mode, gated, all: mode === "enforce", allServers: mode !== "warn", held, run, rules, notice, note };
}

/**
 * Nothing here can parse a command, or tell whether an edit reaches the lock.
 * @param {State} state @param {ToolCall} call @param {boolean} ofServer whether the tool is an MCP server's
 */
export function fallbackVerdict({ mode, gated }, { tool, input }, ofServer) {
  const text = JSON.stringify(input);
  const risky = {
    enforce: ofServer || /^(shell|bash|skill|task|subagent)$/.test(tool) || /integrity|opencode|lock/i.test(text),
    protect: ofServer || /integrity|opencode\.lock/i.test(text),
  }[mode];
  if (!isReadOnly(tool) && (gated || risky)) return { refuse: "integrity is not running, so this call is refused; tell the user" };
}

/** Cuts a text off where the project's instructions begin, or cuts out just the servers'. @param {State} state @param {PromptText} text */
export function fallbackText({ mode, held }, { kind, text }) {
  const instructions = /(^|\n)(<system-reminder>\n)?(Instructions from: |<mcp_instructions>|<available_skills>).*/s;
  if (mode === "warn") return text;
  if (mode === "protect" && !held.instruction) return text.replace(/^ {2}<server name=".*">\n( {4}.*\n)* {2}<\/server>\n?/gm, "");
  return kind === "update" ? "" : text.replace(instructions, "");
}
