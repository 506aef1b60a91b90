/** @typedef {Record<string, any>} Untyped what OpenCode hands us; it publishes no types that serve both versions */
/** @typedef {"mcp" | "skill" | "agent" | "command" | "tool" | "mcp-tool" | "mcp-prompt" | "instruction"} Kind */
/** @typedef {{kind: "system" | "files" | "servers" | "update", text: string}} PromptText */
/** @typedef {{tool: string, input: Untyped, session: string, call: string} & Untyped} ToolCall */
/**
 * @typedef {object} State the child's latest decisions, for hooks that cannot wait; state.go explains the members
 * @property {string} mode
 * @property {boolean} gated
 * @property {boolean} [allowlist]
 * @property {boolean} [all]
 * @property {boolean} [allServers]
 * @property {Record<string, string[]>} [run]
 * @property {Partial<Record<Kind, string[]>>} held
 * @property {boolean} [reload]
 * @property {string[]} [notice]
 * @property {string} [advice]
 * @property {string[]} [news]
 * @property {string} [note]
 * @property {string} [rules]
 */
