import assert from "node:assert/strict";
import { test } from "node:test";
import { TypeAheadBuffer } from "../../../src/askless/web/static/type_ahead.js";

function typeKeys(submitKey, keys) {
  const buffer = new TypeAheadBuffer();
  buffer.setSubmitKey(submitKey);
  for (const key of keys) buffer.addKey(key);
  return buffer;
}

test("characters are kept, and other keys are dropped", () => {
  assert.equal(typeKeys("Enter", ["Enter", "4", "Shift", "K", "😀"]).takeText(), "4K😀");
});

test("only leading repeats of the submitting key are dropped", () => {
  assert.equal(typeKeys("1", [..."1401k"]).takeText(), "401k");
});

test("Backspace deletes the last character", () => {
  assert.equal(typeKeys("Enter", ["a", "b", "Backspace"]).takeText(), "a");
});

test("text is taken once", () => {
  const buffer = typeKeys("Enter", ["a"]);
  buffer.takeText();
  assert.equal(buffer.takeText(), "");
});
