import assert from "node:assert/strict";
import test from "node:test";
import { createV1Gate } from "../v1/gate.js";
import { fakeChild } from "./fixtures.js";

test("V1 shows the reason for a dialog once, and leaves the answer to the user", async () => {
  const toasts = [];
  const api = { tui: { showToast: async ({ body }) => toasts.push(body.message) } };
  const child = fakeChild({ gated: true }, { before: () => ({ effect: "ask", permission: "edit", reason: "why" }) });
  const gate = createV1Gate(api, child, () => ({}));
  await gate.before({ tool: "write", sessionID: "s", callID: "c" }, {});
  const dialog = { id: "d", sessionID: "s", permission: "edit", always: [], tool: { callID: "c" } };
  await gate.onDialog(dialog);
  await gate.onDialog(dialog);
  assert.deepEqual(toasts, ["why"]);
});
