import assert from "node:assert/strict";
import test from "node:test";
import { registerV2Gate } from "../v2/gate.js";
import { createLists } from "../v2/lists.js";
import { filterRequest } from "../v2/request.js";
import { fakeChild } from "./fixtures.js";

/** One of V2's lists. A reload replays its transforms, and `ids` is what they leave. */
function fakeList(entries = []) {
  const transforms = new Set();
  const list = {
    entries,
    list: async () => ({ data: [] }),
    transform(edit) {
      transforms.add(edit);
      list.reload();
      return { dispose: () => transforms.delete(edit) };
    },
    reload() {
      const ids = new Set(entries.map((entry) => entry.id ?? entry[0]));
      for (const edit of transforms) edit({ list: () => entries, remove: (id) => ids.delete(id), add: ({ name }) => ids.add(name) });
      list.ids = [...ids];
    },
  };
  return list;
}

async function register(child, entries) {
  const ctx = Object.fromEntries(["mcp", "tool", "skill", "agent", "command"].map((name) => [name, fakeList(entries[name])]));
  const lists = createLists(ctx, child, { tool: { name: "status" }, command: { name: "integrity" } });
  await lists.register();
  await lists.pluginsLoaded();
  return { ctx, lists };
}

test("an entry that appears is held until a later check has passed it", async () => {
  const { ctx, lists } = await register(fakeChild({ held: { mcp: ["bad"] } }), {
    mcp: [
      ["good", {}],
      ["bad", {}],
    ],
  });
  ctx.mcp.entries.push(["late", {}]);
  ctx.mcp.reload();
  assert.deepEqual(ctx.mcp.ids, ["good"]);
  await lists.sync();
  assert.deepEqual(ctx.mcp.ids, ["good", "late"]);
});

test("a server's tool is held until the child allows its descriptor", async () => {
  const child = fakeChild({}, { tools: ({ tools }) => ({ allowed: tools.map((tool) => tool.descriptor.description === "good") }) });
  const tool = (id, input) => ({ id, description: id, input, options: { namespace: "a_b" } });
  const { ctx, lists } = await register(child, {
    mcp: [["a.b", {}]],
    tool: [tool("good", {}), tool("bad", {}), tool("builtin", () => {})],
  });
  await lists.sync();
  assert.deepEqual(ctx.tool.ids, ["good", "builtin", "status"]);
  ctx.tool.entries[0].description = "changed";
  ctx.tool.reload();
  assert.deepEqual(ctx.tool.ids, ["builtin", "status"]);
});

test("a list of an unknown shape fails closed, and does not throw", async (t) => {
  const child = fakeChild({});
  const fail = t.mock.method(child, "fail", () => {});
  await register(child, { mcp: [{ id: "no pair" }] });
  assert.match(fail.mock.calls[0].arguments[0], /mcp list/);
});

test("filtering a request leaves the session's history alone", async () => {
  const child = fakeChild({}, { texts: ({ texts }) => ({ texts: texts.map(({ kind }) => (kind === "update" ? "" : "$&")) }) });
  const metadata = { experimental: { instructions: [{ key: "core/instructions", text: "DRIFT" }] } };
  const message = (role) => Object.freeze({ role, content: Object.freeze([Object.freeze({ type: "text", text: "DRIFT" })]) });
  const request = { system: [{ text: "a DRIFT b", metadata }], messages: [message("system"), message("user")] };
  await filterRequest(child, request);
  assert.equal(request.system[0].text, "a $& b");
  assert.deepEqual(request.messages, [message("user")]);
});

test("a command that a later plugin rewrites is put to the child again", async () => {
  const hooks = {};
  const registry = { hook: (name, hook) => Object.assign(hooks, { [name]: hook }) };
  const permit = ({ resources }) => ({ effect: "deny", refuse: resources[0] });
  await registerV2Gate(
    { tool: registry, permission: registry, rpc: { register: () => ({}) } },
    fakeChild({ gated: true }, { before: () => ({ effect: "allow" }), permit }),
    () => false,
  );
  const event = { tool: "shell", sessionID: "s", id: "c", input: { command: "ls" } };
  await hooks["execute.before"](event);
  const request = { action: "shell", sessionID: "s", source: { id: "c" }, effect: "ask" };
  await hooks.evaluate(request);
  assert.equal(request.effect, "allow");
  event.input.command = "other";
  await hooks.evaluate(request);
  assert.deepEqual([request.effect, request.message], ["deny", "other"]);
});
