#!/usr/bin/env node
// Runs the binary of this platform's package, and passes on the terminal, signals and exit code.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const platformPackage = `opencode-integrity-lock-${process.platform}-${process.arch}`;
const windows = process.platform === "win32";

/** Ends with integrity's own code for "could not tell". @param {string} message @returns {never} */
function giveUp(message) {
  console.error(`integrity: ${message}`);
  process.exit(2);
}

function findBinary() {
  try {
    return createRequire(import.meta.url).resolve(`${platformPackage}/bin/integrity${windows ? ".exe" : ""}`);
  } catch {
    return giveUp(`${platformPackage} is not installed; install again with optional dependencies, or build from source`);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => giveUp(`${error.message}; install ${platformPackage} again`));
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])) {
  // A Windows console tells the child itself, and kill there would end it with no clean-up.
  process.on(signal, () => windows || child.kill(signal));
}
child.on("exit", (code, signal) => {
  // Should Node outlive the signal, as it does SIGPIPE, the exit must still not read as success.
  process.exitCode = code ?? 2;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
