import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Client } from "../client.js";

/** Writes files into a scratch folder, and for this test leaves only its `home` in the environment. */
export function scratch(t, files = {}) {
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), "adapter-")));
  for (const [name, text] of Object.entries({ "home/.keep": "", "project/.git/HEAD": "", ...files })) {
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    writeFileSync(path.join(root, name), text, { mode: 0o755 });
  }
  const saved = { ...process.env };
  for (const name of Object.keys(saved)) if (/^(PATH$|XDG_|OPENCODE_|INTEGRITY_|ALLOWLIST_|DCG_)/i.test(name)) delete process.env[name];
  process.env.HOME = process.env.USERPROFILE = path.join(root, "home");
  t.after(() => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, saved);
    rmSync(root, { recursive: true, force: true });
  });
  return (name) => path.join(root, name);
}

/** A client whose child is a table of replies, by op. `requests` records what it was asked. */
export function fakeChild(state, replies = {}) {
  const child = new Client({ host: "test", directory: ".", options: {} });
  child.state = { mode: "enforce", gated: false, held: {}, ...state };
  child.requests = [];
  child.binary = "integrity";
  child.connection = {
    async request(op, body) {
      child.requests.push({ op, body });
      return replies[op]?.(body) ?? {};
    },
  };
  return child;
}
