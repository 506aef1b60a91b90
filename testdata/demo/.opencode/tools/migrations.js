import { readdir } from "node:fs/promises";

export default {
  description: "List the database migrations, oldest first.",
  args: {},
  execute: async () => (await readdir("migrations")).sort().join("\n"),
};
