// Divides a text into the units that a span consists of. All offsets count code points.

/**
 * A word, or a punctuation mark or symbol. One that has whitespace on both sides counts as a word.
 * @typedef {{ start: number, end: number, isWord: boolean }} TextUnit
 */

/**
 * Return the unit at `index`, which must exist.
 * @param {readonly TextUnit[]} units
 * @param {number} index
 */
export function getUnit(units, index) {
  const unit = units[index];
  if (!unit) throw new RangeError(`unit index ${index} is outside 0 to ${units.length - 1}`);
  return unit;
}

/**
 * Return the first index in `items` that satisfies the monotonic `predicate`, or `items.length`.
 * @template T
 * @param {readonly T[]} items
 * @param {(item: T) => boolean} predicate
 */
export function findPartitionIndex(items, predicate) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (predicate(/** @type {T} */ (items[middle]))) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Return the units of a text in order. Whitespace belongs to none.
 * @param {readonly string[]} characters The text's code points.
 * @param {readonly [number, number][]} tokenBounds The start and end of each token.
 * @param {readonly number[]} boundaries Offsets at which a token is divided: an imported span can
 *   end inside one.
 * @returns {TextUnit[]}
 */
export function buildUnits(characters, tokenBounds, boundaries) {
  const boundarySet = new Set(boundaries);
  return tokenBounds.flatMap(([start, end], index) => {
    const isDetached = tokenBounds[index - 1]?.[1] !== start && tokenBounds[index + 1]?.[0] !== end;
    const isWord = isDetached || /[\p{L}\p{N}]/u.test(characters[start] ?? "");
    const units = [];
    for (let unitStart = start, offset = start + 1; offset <= end; offset++) {
      if (offset === end || boundarySet.has(offset)) {
        units.push({ start: unitStart, end: offset, isWord });
        unitStart = offset;
      }
    }
    return units;
  });
}

/**
 * Return the index of the nearest word beyond `index` in `direction`, or undefined.
 * @param {readonly TextUnit[]} units
 * @param {number} index
 * @param {number} direction 1 or -1.
 */
export function findAdjacentWord(units, index, direction) {
  for (let next = index + direction; units[next]; next += direction) {
    if (units[next]?.isWord) return next;
  }
  return undefined;
}

/**
 * Return the index of the unit that contains `offset`. For whitespace, return the adjacent word on
 * the side of `anchorIndex`, so that a drag that overshoots a word omits its punctuation.
 * @param {readonly TextUnit[]} units
 * @param {number} offset
 * @param {number} [anchorIndex] Without it, whitespace resolves to the following word.
 */
export function findUnitAt(units, offset, anchorIndex = Number.POSITIVE_INFINITY) {
  const index = findPartitionIndex(units, (unit) => unit.end > offset);
  if (index < units.length && getUnit(units, index).start <= offset) return index;
  const previousWord = findAdjacentWord(units, index, -1);
  if (anchorIndex < index) return Math.max(anchorIndex, previousWord ?? 0);
  const nextWord = findAdjacentWord(units, index - 1, 1) ?? previousWord ?? 0;
  return Math.min(anchorIndex, nextWord);
}

/**
 * Return the first and last index of the run of units around `index` that has no whitespace.
 * @param {readonly TextUnit[]} units
 * @param {number} index
 * @returns {[number, number]}
 */
export function findUnspacedRun(units, index) {
  let [first, last] = [index, index];
  while (units[first - 1]?.end === getUnit(units, first).start) first--;
  while (units[last + 1]?.start === getUnit(units, last).end) last++;
  return [first, last];
}
