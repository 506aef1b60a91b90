/** @import { Untyped } from "../types.js" */

/**
 * Keeps a transform behind every other of its list. V2 adds what is on disk after all plugins' transforms, again whenever
 * a plugin reloads, and a turn can read the list before any event tells of that. But V2 starts a build over if a transform
 * is registered during it, so the transform moves itself to the end each time that someone else has the list built.
 * @param {Untyped} list one of the context's lists @param {(editor: Untyped) => void} edit @returns {Promise<void>}
 */
export function transformLast(list, edit) {
  /** @type {{dispose: () => Promise<void>}[]} */ const registered = [];
  let newest = 0;
  let unsettled = 0;
  let edits = 0;
  let moving = false;
  let startedOver = false;

  async function register() {
    const own = ++newest;
    // Each disposal builds the list too. Were those builds ever to come late, the moves that they cause must cause no more.
    const stale = unsettled++ === 0 ? registered.splice(0) : [];
    moving = true;
    const added = list.transform((/** @type {Untyped} */ editor) => own === newest && run(editor));
    const disposed = stale.map((each) => each.dispose());
    moving = false;
    try {
      registered.push(await added);
      await Promise.all(disposed);
    } finally {
      unsettled--;
    }
  }

  /** @param {Untyped} editor */
  function run(editor) {
    const before = edits;
    if (!moving) startedOver = !startedOver;
    if (!moving && startedOver) register().catch(() => {});
    if (edits > before) return; // The new transform has had the whole list, and this draft is dropped.
    edits++;
    edit(editor);
  }

  return register();
}
