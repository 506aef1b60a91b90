import assert from "node:assert/strict";
import test from "node:test";
import { members, strictestSettings, switchedOffIn } from "../settings.js";
import { scratch } from "./fixtures.js";

const [LOCK, SETTINGS] = ["project/opencode.lock.json", "project/.opencode/integrity.json"];
const lock = { assets: { config: { ".opencode/integrity.json": { names: ["settings"], settings: { guard: true, mode: "enforce" } } } } };
const toolSchema = { assets: { mcp: { db: { tools: { settings: { mode: "enforce", allow: [] } } } } } };

for (const [name, files, mode, gated] of [
  ["no settings", {}, "protect", false],
  ["warn", { [SETTINGS]: '{"mode": "warn"}' }, "warn", false],
  ["a lock as written", { [LOCK]: JSON.stringify(lock, null, 2) }, "enforce", true],
  ["a lock with tabs and CRLF", { [LOCK]: JSON.stringify(lock, null, "\t").replaceAll("\n", "\r\n") }, "enforce", true],
  ["a lock on one line", { [LOCK]: JSON.stringify(lock) }, "enforce", true],
  [
    "a lock in conflict",
    { [LOCK]: JSON.stringify(lock).replace("{", '{\n<<<<<<< a\n"x": {\n=======\n"y": 1,\n>>>>>>> b\n') },
    "enforce",
    true,
  ],
  ["settings in a tool's schema", { [LOCK]: JSON.stringify(toolSchema, null, 2) }, "protect", false],
  ["a BOM, comments and a trailing comma", { [SETTINGS]: '\ufeff{/* a */"mode" // b\n: "enforce",}' }, "enforce", false],
  ["escapes", { [SETTINGS]: '{"trace": "C:\\x", "mo\\u0064e": "\\u0065nforce"}' }, "enforce", false],
  ["broken settings", { [SETTINGS]: '{"deny": ["x"] "mode": "enforce"' }, "enforce", true],
  ["settings in a comment", { [SETTINGS]: '{// "mode": "enforce"\n/* "guard": true */}' }, "protect", false],
  ["settings in a string", { [SETTINGS]: JSON.stringify({ trace: '"mode": "enforce"', guard: false }) }, "protect", false],
  [
    "the user's settings",
    { "home/.config/opencode/integrity.json": '{"mode":"enforce"}', [SETTINGS]: '{"mode":"warn"}' },
    "enforce",
    false,
  ],
]) {
  test(`the mode with ${name}`, (t) => {
    assert.deepEqual(strictestSettings(scratch(t, files)("project/sub"), {}), { mode, gated });
  });
}

test("options and variables count", (t) => {
  const project = scratch(t)("project");
  process.env.DCG_PLUGIN_ENABLED = " Yes";
  assert.deepEqual(strictestSettings(project, { mode: "enforce" }), { mode: "enforce", gated: true });
});

test("a document that is cut short gives the members before the cut", () => {
  const text = JSON.stringify({ a: [{ b: "c" }, "d"], e: { "f:": "}" }, g: "// h" });
  const list = (json) => [...members(json)].map(({ keys, value }) => `${keys.join(".")}=${value}`);
  assert.deepEqual(list(text), ["a=[", "a..b=c", "e={", "e.f:=}", "g=// h"]);
  for (const { index } of text.matchAll(",")) {
    const found = list(text.slice(0, index));
    assert.deepEqual(found, list(text).slice(0, found.length));
  }
});

for (const [config, off] of [
  ['{"plugins": [{"package": "a", "options": {"b": []}}, /* c */ "-integrity"]}', true],
  ['{"plugins": ["-*"]}', true],
  ['{"plugins": ["-other", {"package": "a", "options": {"b": ["-"]}}], "x": ["-"]} // "-integrity"', false],
]) {
  test(`whether ${config} switches the adapter off`, (t) => {
    assert.equal(Boolean(switchedOffIn(scratch(t, { "project/.opencode/opencode.jsonc": config })("project/sub"))), off);
  });
}
