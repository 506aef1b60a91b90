export const COMMAND_DESCRIPTION = "audit, check, diff or lock what OpenCode loads";
export const STATUS_DESCRIPTION = "Says whether this project's OpenCode assets match their lock, and names those that do not.";
export const HELD_DESCRIPTION = "held back by integrity";

/** @param {string} name */
export const commandRefusal = (name) => `integrity holds /${name} back, because it does not match the lock; run /integrity check`;
