import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { createV1Hooks, server } from "../v1/hooks.js";
import { fakeChild, scratch } from "./fixtures.js";

const local = Object.freeze({ type: "local", command: ["run"] });

test("the config loses what is held, and gains relays and dialog rules", async () => {
  const rules = [{ permission: "bash *", pattern: "x", action: "ask" }];
  const child = fakeChild(
    { held: { mcp: ["bad"], agent: ["plan", "mine"], command: ["hello"], skill: ["tidy", path.resolve("SKILL.md")] } },
    { config: () => ({ relay: ["adapter", "relay", "--socket", "--server"], rules: { other: rules }, loaded: { allowlist: "rules" } }) },
  );
  const config = {
    mcp: Object.freeze({ good: local, bad: local, far: { type: "remote" }, off: { type: "remote", enabled: false } }),
    agent: { plan: { prompt: "x", permission: "deny" }, mine: { prompt: "x" }, other: { permission: "allow" } },
    command: { hello: { template: "x" } },
    default_agent: "mine",
  };
  await createV1Hooks({}, child).config(config);
  assert.deepEqual(child.requests.at(-1), { op: "remote", body: { servers: ["far"] } });
  config.mcp = { later: local, ...config.mcp }; // as a later plugin does
  for (const name of ["good", "later"])
    assert.deepEqual(config.mcp[name].command, ["integrity", "adapter", "relay", "--socket", "--server", name, "--", "run"]);
  assert.deepEqual(config.mcp.bad, { type: "remote", url: "", enabled: false });
  const other = { permission: { "*": "allow", "bash *": { x: "ask" } } };
  assert.deepEqual(config.agent, { plan: { permission: "deny" }, mine: { disable: true }, other });
  assert.equal(config.default_agent, undefined);
  assert.deepEqual(Object.keys(config.command), ["hello", "tidy", "integrity"]);
  assert.equal(config.command.hello.template, "held back");
  assert.deepEqual(child.greeting.loaded, { allowlist: "rules" });
});

test("a turn disconnects held servers, and connects those that the child names", async (t) => {
  const api = {
    _client: { get: async () => ({ data: [] }) },
    session: { get: async () => ({}) },
    mcp: { connect: t.mock.fn(), disconnect: t.mock.fn() },
  };
  const child = fakeChild({}, { turn: () => ({ reconnect: ["a", "b"] }) });
  const hooks = createV1Hooks(api, child);
  await hooks.config({ mcp: { a: local, b: local, c: local } });
  child.state.held = { mcp: ["a"] };
  await hooks["chat.message"]({}, { message: {}, parts: [{}] });
  const names = (method) => method.mock.calls.map((call) => call.arguments[0].path.name);
  assert.deepEqual([names(api.mcp.disconnect), names(api.mcp.connect)], [["a"], ["b"]]);
});

test("held tools are hidden and refused", async () => {
  const hooks = createV1Hooks({}, fakeChild({ held: { tool: ["db"], "mcp-tool": ["srv_echo"] } }));
  for (const toolID of ["db", "db_drop", "dbx", "bash"]) await hooks["tool.definition"]({ toolID }, {});
  const message = {};
  await hooks["chat.params"]({ message });
  assert.deepEqual(message.tools, { db: false, db_drop: false, srv_echo: false });
  await assert.rejects(hooks["tool.execute.before"]({ tool: "db_drop" }, { args: {} }), /holds this back/);
});

test("only the dialog of an allowed call is answered", async (t) => {
  const api = { postSessionIdPermissionsPermissionId: t.mock.fn() };
  const hooks = createV1Hooks(api, fakeChild({}, { before: ({ call }) => ({ effect: call, permission: "edit" }) }));
  for (const callID of ["ask", "allow"]) {
    await hooks["tool.execute.before"]({ tool: "edit", sessionID: "s", callID }, { args: {} });
    const properties = { id: callID, sessionID: "s", permission: "edit", tool: { callID } };
    await hooks.event({ event: { type: "permission.asked", properties } });
  }
  const answered = api.postSessionIdPermissionsPermissionId.mock.calls.map((call) => call.arguments[0].path.permissionID);
  assert.deepEqual(answered, ["allow"]);
});

test("a second install adds its options to the first, and no hooks", async (t) => {
  const input = { directory: scratch(t)("project") };
  const hooks = await server(input, { mode: "enforce" });
  assert.deepEqual(await server(input, { mode: "warn" }), {});
  await assert.rejects(hooks["tool.execute.before"]({ tool: "bash" }, { args: {} }), /not running/);
  await hooks.dispose();
});
