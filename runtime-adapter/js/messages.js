export const COMMAND_DESCRIPTION = "audit, check, diff or lock what OpenCode loads";
export const STATUS_DESCRIPTION = "Says whether this project's OpenCode assets match their lock, and names those that do not.";
export const HELD_DESCRIPTION = "held back by integrity";
export const REMOVED =
  "integrity: its adapter was removed from this project, so nothing is checked or held back from now on\n" +
  "`integrity adapter install --global` installs one that no checkout can remove";
/** @param {string} config the file's own name */
export const switchedOff = (config) =>
  `integrity: the plugins of this project's ${config} have switched its adapter off, so nothing is checked or held back from now on\n` +
  "run `integrity diff` in a terminal to see the change";

/** @param {string} name */
export const commandRefusal = (name) => `integrity holds /${name} back, because it does not match the lock; run /integrity check`;
