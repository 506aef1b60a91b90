/** @import { Client } from "../client.js" */
/** @import { PromptText, Untyped } from "../types.js" */

/** @param {Untyped} request @returns {Generator<PromptText & {part: Untyped}>} */
function* instructionTexts(request) {
  for (const part of request.system ?? []) {
    /** @type {Untyped[]} */ const sources = part.metadata?.experimental?.instructions ?? [];
    const [servers, files] = ["core/mcp-guidance", "core/instructions"].map((key) => sources.find((source) => source.key === key));
    if (servers) yield { kind: "servers", text: servers.text, part };
    if (files) yield { kind: "files", text: files.text, part };
  }
  for (const { role, content } of request.messages ?? []) {
    for (const part of Array.isArray(content) ? content.filter(({ type }) => type === "text") : []) {
      if (role === "system") yield { kind: "update", text: part.text, part };
      else if (role === "user" && part.text.startsWith("Instructions from: ")) yield { kind: "files", text: part.text, part };
    }
  }
}

/** Instructions have no transform; they can only be cut from the request. @param {Client} child @param {Untyped} request */
export async function filterRequest(child, request) {
  const texts = [...instructionTexts(request)];
  const filtered = await child.filter(texts.map(({ kind, text }) => ({ kind, text })));
  /** Messages are the session's own history, so a part is replaced, never edited. @type {Map<Untyped, Untyped>} */
  const edits = new Map();
  texts.forEach(({ text, part }, index) => {
    if (filtered[index] !== text) edits.set(part, { ...part, text: (edits.get(part) ?? part).text.replace(text, () => filtered[index]) });
  });
  if (edits.size === 0) return;
  /** @param {Untyped[]} parts */
  const edited = (parts) => parts.flatMap((part) => (edits.get(part)?.text === "" ? [] : [edits.get(part) ?? part]));
  request.system = edited(request.system);
  request.messages = request.messages.flatMap((/** @type {Untyped} */ message) => {
    if (!Array.isArray(message.content) || !message.content.some((part) => edits.has(part))) return [message];
    const content = edited(message.content);
    return content.length > 0 ? [{ ...message, content }] : [];
  });
}
