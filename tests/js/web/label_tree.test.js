import assert from "node:assert/strict";
import { test } from "node:test";
import { filterLabels } from "../../../src/askless/web/static/label_tree.js";

const labels = [
  { key: "billing", parent: null, path: "billing", description: "", keywords: [] },
  { key: "login", parent: null, path: "login", description: "", keywords: ["Password"] },
  { key: "refund", parent: "billing", path: "billing > refund", description: "", keywords: [] },
];
const listKeys = (query) => filterLabels(labels, query).map((label) => label.key);

test("children follow their parent", () => {
  assert.deepEqual(listKeys(""), ["billing", "refund", "login"]);
});

test("the filter matches paths and keywords in any case", () => {
  assert.deepEqual(listKeys("BILL"), ["billing", "refund"]);
  assert.deepEqual(listKeys("password"), ["login"]);
});
