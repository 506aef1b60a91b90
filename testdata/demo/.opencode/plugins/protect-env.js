import { isEnvFile } from "../lib/paths.js";

export default {
  id: "protect-env",
  async server() {
    return {
      async "tool.execute.before"({ tool }, { args }) {
        if (tool === "read" && isEnvFile(args.filePath)) throw new Error("environment files stay private");
      },
    };
  },
  async setup() {},
};
