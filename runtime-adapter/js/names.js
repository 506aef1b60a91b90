/** A server's name as OpenCode spells it in the names of its tools. @param {string} name */
export const idPart = (name) => name.replace(/[^A-Za-z0-9_-]/g, "_");
