// The decisions for when there is no child. They all lean towards holding back.
/** @import { PromptText, State, ToolCall } from "./types.js" */

const READ_ONLY_TOOLS = ["read", "grep", "glob", "question", "integrity_status"];
const OTHER_V1_TOOLS = "invalid bash edit write apply_patch task webfetch websearch todowrite skill lsp plan_exit".split(" ");

/** @param {string} tool */
export const isReadOnly = (tool) => READ_ONLY_TOOLS.includes(tool);
/** @param {string} tool */
export const isV1Builtin = (tool) => isReadOnly(tool) || OTHER_V1_TOOLS.includes(tool);

/** @param {State} last @param {string} cause @returns {State} */
export function fallbackState({ enforce, gated, held }, cause) {
  const effect = enforce ? "this project's assets are held back" : "nothing is checked";
  const notice = [`integrity is not running: ${cause}`, `until it runs again, ${effect}; it is retried on every turn`];
  return { enforce, gated, all: enforce, held, notice, note: `integrity is not running, so ${effect}.` };
}

/** Nothing here can parse a command, or tell whether an edit reaches the lock. @param {State} state @param {ToolCall} call */
export function fallbackVerdict({ enforce, gated }, { tool, input }) {
  const risky = /^(shell|bash|skill|task|subagent)$/.test(tool) || /integrity|opencode|lock/i.test(JSON.stringify(input));
  if (!isReadOnly(tool) && (gated || (enforce && risky)))
    return { refuse: "integrity is not running, so this call is refused; tell the user" };
}

/** Cuts a text off where the project's instructions begin. @param {State} state @param {PromptText} text */
export function fallbackText({ enforce }, { kind, text }) {
  const instructions = /(^|\n)(<system-reminder>\n)?(Instructions from: |<mcp_instructions>|<available_skills>).*/s;
  if (!enforce) return text;
  return kind === "update" ? "" : text.replace(instructions, "");
}
