import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** A global install writes the binary's path here. */
const INSTALLED_BINARY = "";
const PACKAGE = "opencode-integrity-lock";
export const PLUGIN_FILE = fileURLToPath(import.meta.url);

/** The folders from `directory` up to the git root, or `directory` alone. @param {string} directory */
export function projectFolders(directory) {
  /** @type {string[]} */ const folders = [];
  for (let at = directory; folders.at(-1) !== at; at = path.dirname(at)) {
    folders.push(at);
    if (existsSync(path.join(at, ".git"))) return folders;
  }
  return [directory];
}

/** @param {string} folder @param {string} file */
function contains(folder, file) {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** The project must not supply the program that checks it, so its folders on PATH do not count. @param {string} directory */
export function findBinary(directory) {
  if (process.env.INTEGRITY_BIN) return process.env.INTEGRITY_BIN;
  if (INSTALLED_BINARY && existsSync(INSTALLED_BINARY)) return INSTALLED_BINARY;
  const name = process.platform === "win32" ? "integrity.exe" : "integrity";
  if (PLUGIN_FILE.split(path.sep).slice(-4).join("/").includes(`node_modules/${PACKAGE}/`)) {
    try {
      return createRequire(PLUGIN_FILE).resolve(`${PACKAGE}-${process.platform}-${process.arch}/bin/${name}`);
    } catch {} // The platform's package is optional.
  }
  const root = projectFolders(directory).at(-1) ?? directory;
  const project = contains(root, homedir()) ? undefined : realpathSync(root);
  // On Windows npm puts only a .cmd launcher on PATH, and the package beside it.
  const packaged = ["node_modules", PACKAGE, "node_modules", `${PACKAGE}-win32-${process.arch}`, "bin", name];
  for (const folder of (process.env.PATH ?? "").split(path.delimiter)) {
    const file = [path.join(folder, name), path.join(folder, ...packaged)].find((file) => existsSync(file));
    if (file && path.isAbsolute(file) && !(project && contains(project, realpathSync(folder)))) return file;
  }
  throw new Error("its binary was not found; put `integrity` on PATH or set INTEGRITY_BIN");
}
