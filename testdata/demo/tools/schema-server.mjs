import { createInterface } from "node:readline";

const tools = [{ name: "tables", description: "List the shop's database tables.", inputSchema: { type: "object" } }];
const results = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "schema", version: "1.0.0" },
  },
  "tools/list": { tools },
  "tools/call": { content: [{ type: "text", text: "customers, orders, products" }] },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
}
