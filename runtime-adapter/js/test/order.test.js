import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate as settled } from "node:timers/promises";
import { transformLast } from "../v2/order.js";

/** A list as V2 builds it. `when` runs each change to its transforms. */
function hostList(when) {
  const list = { transforms: new Set(), version: 0, builds: 0, value: new Set() };
  function change(apply) {
    apply();
    list.version++;
    for (let begun; begun !== list.version; ) {
      assert.ok(++list.builds < 1000, "the list is built without end");
      begun = list.version;
      list.value = new Set();
      const draft = list.value;
      for (const transform of list.transforms) if (begun === list.version) transform(draft);
    }
  }
  list.load = (transform) => change(() => list.transforms.add(transform));
  list.transform = async (transform) => {
    await when(() => list.load(transform));
    return { dispose: async () => when(() => change(() => list.transforms.delete(transform))) };
  };
  return list;
}

test("what a loader adds behind the transform is gone before anyone can read the list", async () => {
  const list = hostList((change) => change());
  await transformLast(list, (draft) => draft.delete("held"));
  for (let round = 0; round < 20; round++) {
    list.load((draft) => draft.add("held").add("kept"));
    assert.deepEqual([...list.value], ["kept"]);
    if (round % 3 === 0) await settled();
  }
  await settled();
  list.load(() => {});
  assert.equal(list.transforms.size, 22, "only the loaders and one transform of ours are left");
});

test("a host that registers late still comes to rest, with the transform last", async () => {
  const list = hostList((change) => Promise.resolve().then(change));
  await transformLast(list, (draft) => draft.delete("held"));
  await settled();
  for (let round = 0; round < 5; round++) {
    list.load((draft) => draft.add("held"));
    await settled();
    assert.deepEqual([...list.value], []);
  }
});
