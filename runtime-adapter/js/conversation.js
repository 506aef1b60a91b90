/** @import { Untyped } from "./types.js" */

/** Only the topmost session has the user's words. @param {string} id @param {(id: string) => Promise<Untyped>} get */
export async function rootSession(id, get) {
  for (let parent = id; parent; parent = (await get(id)).parentID) id = parent;
  return id;
}

/** The text that people and the model wrote in a message. @param {Untyped[]} parts */
export const messageText = (parts) =>
  parts.flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? [part.text] : [])).join("\n");
