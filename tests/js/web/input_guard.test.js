import assert from "node:assert/strict";
import { test } from "node:test";
import { InputGuard } from "../../../src/askless/web/static/input_guard.js";

test("a press 150 ms after the one that replaced the card is too early", () => {
  const guard = new InputGuard();
  guard.arm(1000);
  assert.equal(guard.isTooEarly(1150), true);
});

test("a press 300 ms after the card appeared is accepted", () => {
  const guard = new InputGuard();
  guard.arm(1000);
  assert.equal(guard.isTooEarly(1300), false);
  assert.equal(guard.acceptPress(1300, 1), true);
});

test("a slow double click across two cards is refused", () => {
  const guard = new InputGuard();
  guard.acceptPress(1000, 1);
  guard.arm(1020);
  assert.equal(guard.acceptPress(1450, 2), false);
});

test("a double click within one card is accepted", () => {
  const guard = new InputGuard();
  guard.arm(0);
  guard.acceptPress(1000, 1);
  assert.equal(guard.acceptPress(1100, 2), true);
});
