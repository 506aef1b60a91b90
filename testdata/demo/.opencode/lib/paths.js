import { basename } from "node:path";

export const isEnvFile = (path) => basename(path).startsWith(".env");
