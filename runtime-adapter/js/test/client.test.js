import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { findBinary } from "../binary.js";
import { Client } from "../client.js";
import { fakeChild, scratch } from "./fixtures.js";

const posix = { skip: process.platform === "win32" };
const call = (tool, input = {}) => ({ tool, input, session: "s", call: "c" });

function start(t, options) {
  const at = scratch(t, {
    child: `#!${process.execPath}
      const send = (message) => console.log(JSON.stringify(message));
      let greeting, asking;
      require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
        const message = JSON.parse(line), { id, op, body } = message;
        if (!greeting) return send({ state: { mode: "enforce", gated: false, held: { skill: ["a"] } } }, (greeting = message));
        if (message.answer) send({ id: asking, body: message });
        else if (op === "service") send({ question: (asking = id), op: body.name, body: 2 });
        else if (op === "write") console.log(body.line);
        else if (op === "exit") process.exit();
        else if (op !== "hang") send({ id, body: greeting });
      });`,
  });
  const child = new Client({ host: "v1", directory: at("project"), options });
  t.after(() => child.close());
  return { child, install: () => Object.assign(process.env, { INTEGRITY_BIN: at("child") }) };
}

test("a binary in the project does not count", (t) => {
  const name = process.platform === "win32" ? "integrity.exe" : "integrity";
  const at = scratch(t, { [`project/bin/${name}`]: "", [`bin/${name}`]: "" });
  process.env.PATH = at("project/bin");
  assert.throws(() => findBinary(at("project/sub")), /not found/);
  process.env.PATH += path.delimiter + at("bin");
  assert.equal(findBinary(at("project/sub")), at(`bin/${name}`));
});

test("without a binary, enforce holds back and refuses what it cannot judge", async (t) => {
  const { child } = start(t, { mode: "enforce" });
  await assert.rejects(child.before(call("bash")), /not running/);
  await assert.rejects(child.before(call("write", { path: "opencode.lock.json" })), /not running/);
  await child.before(call("write", { path: "plain.txt" }));
  await child.before(call("read", { path: "opencode.lock.json" }));
  const texts = ["system", "update"].map((kind) => ({ kind, text: "intro\nInstructions from: /a\nrules" }));
  assert.deepEqual(await child.filter(texts), ["intro", ""]);
  assert.ok(child.holds("mcp", "any"));
  assert.match(await child.command("check"), /INTEGRITY_BIN/);
});

test("without a binary, the default mode refuses calls only for the gate", async (t) => {
  const { child } = start(t, {});
  await child.before(call("bash"));
  assert.deepEqual(await child.filter([{ kind: "update", text: "a" }]), ["a"]);
  assert.match(child.notices.take("s"), /nothing is checked/);
  assert.equal(child.notices.take("s"), "");
  await assert.rejects(start(t, { guard: true }).child.before(call("edit")), /not running/);
});

test("without a child that answers, protect holds back the servers and guards the lock", async (t) => {
  const { child } = start(t, {});
  child.fail("it died");
  child.closed = true;
  assert.ok(child.holds("mcp", "any") && !child.holds("skill", "any"));
  await child.before(call("bash", { command: "ls" }));
  await assert.rejects(child.before(call("srv_echo"), true), /not running/);
  await assert.rejects(child.before(call("bash", { command: "integrity lock" })), /not running/);
  const [rules, server] = ["Instructions from: /a\nrules\n", '  <server name="s">\n    guide\n  </server>\n'];
  assert.deepEqual(await child.filter([{ kind: "system", text: rules + server }]), [rules]);
});

test("a child that keeps failing is started again only by a turn", posix, async (t) => {
  const { child, install } = start(t, {});
  await child.ask("check");
  await child.ask("check");
  install();
  assert.equal(await child.ask("status"), undefined);
  assert.ok(await child.ask("turn"));
  assert.match(child.notices.take("s"), /has restarted: its binary was not found/);
});

for (const [op, line, cause] of [
  ["exit", "", /ended unexpectedly/],
  ["write", "usage: other", /integrity adapter install/],
  ["write", '{"fatal": "bad settings"}', /bad settings/],
  ["hang", "", /stopped answering/],
]) {
  test(`the next child takes over after ${cause}`, posix, async (t) => {
    const { child, install } = start(t, {});
    install();
    const watchdog = t.mock.method(globalThis, "setInterval", () => ({ unref() {} }));
    await child.ask("check");
    const reply = child.ask(op, { line });
    for (let second = 0; op === "hang" && second < 6; second++) watchdog.mock.calls[0].arguments[0]();
    assert.equal(await reply, undefined);
    assert.match(child.notices.unseen(), cause);
    assert.ok(child.state.all, "the last child's mode holds");
    assert.deepEqual((await child.ask("check")).held, { skill: ["a"] });
    assert.ok(!child.state.all);
  });
}

test("the child can use a service, and hears of its failure", posix, async (t) => {
  const { child, install } = start(t, {});
  install();
  child.services.double = async (number) => number * 2;
  assert.equal((await child.ask("service", { name: "double" })).body, 4);
  assert.match((await child.ask("service", { name: "missing" })).error, /TypeError/);
});

test("a held folder stands for the files in it", () => {
  const child = fakeChild({ held: { skill: [path.resolve("cache")] } });
  assert.ok(child.holds("skill", path.resolve("cache/a/SKILL.md")));
  assert.ok(!child.holds("skill", path.resolve("cache2/SKILL.md")));
});

test("a line is shown once, and again if it returns after all was well", () => {
  const child = fakeChild({ advice: "advice" });
  const shown = [["a"], ["a", "b"], ["b"], [], ["a"]].map((notice) => {
    child.state.notice = notice;
    return child.notices.take("s");
  });
  assert.deepEqual(shown, ["a\nadvice", "b\nadvice", "", "", "a\nadvice"]);
});

test("each conversation gets the notice, and only the first the news", () => {
  const child = fakeChild({ notice: ["a"], news: ["new"] });
  assert.deepEqual(
    ["s", "s", "t"].map((session) => child.notices.take(session)),
    ["a\nnew", "", "a"],
  );
  assert.deepEqual(child.requests, [{ op: "told", body: {} }]);
});
