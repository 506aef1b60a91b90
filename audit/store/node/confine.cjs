// Preloaded by `integrity run`: a package in the folder of this file's name finds other packages in that folder only.
// Code that lies elsewhere, and a module that is named by its path, are left alone.
"use strict";
const Module = require("node:module");
const { sep } = require("node:path");
const { pathToFileURL } = require("node:url");

const root = __filename.slice(0, -".cjs".length) + sep;

const lookupPaths = Module._resolveLookupPaths;
/** @type {(request: string, parent?: NodeJS.Module) => string[] | null} */
Module._resolveLookupPaths = function (request, parent) {
  const paths = lookupPaths.call(this, request, parent);
  return paths && parent?.filename?.startsWith(root) && !request.startsWith(".") ? paths.filter((path) => path.startsWith(root)) : paths;
};

/**
 * Passes on where an import leads, unless that is a package outside the folder.
 * @param {string} rootURL @param {string} specifier @param {{parentURL?: string}} context @param {{url: string}} found
 */
function vet(rootURL, specifier, context, found) {
  const leaves = context.parentURL?.startsWith(rootURL) && found.url.startsWith("file:") && !found.url.startsWith(rootURL);
  if (leaves && !/^([./\\]|[a-z]+:)/i.test(specifier)) {
    throw Object.assign(new Error(`Cannot find package '${specifier}' among the locked packages`), { code: "ERR_MODULE_NOT_FOUND" });
  }
  return found;
}

const rootURL = pathToFileURL(root).href;
if (Module.registerHooks) {
  Module.registerHooks({ resolve: (specifier, context, next) => vet(rootURL, specifier, context, next(specifier, context)) });
} else if (!Module.register) {
  throw new Error("this Node.js cannot be kept from the node_modules above integrity's store; remove that folder, or upgrade to 20.6");
} else if (require("node:worker_threads").parentPort !== null || require("node:worker_threads").isMainThread) {
  // The thread that runs the hooks preloads this file too, and has no parent port.
  const hooks = `${vet}; export const resolve = async (s, c, next) => vet(${JSON.stringify(rootURL)}, s, c, await next(s, c));`;
  Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`);
}
