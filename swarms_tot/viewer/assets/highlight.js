// Marks the words that were sought wherever they show, and brings the first into sight.

const MOST_MARKS = 500;

const holdsSought = (text) => Boolean(view.sought) && text.search(view.sought) >= 0;

/** A match may run across several elements of a block, as it does in a changed line. */
function rangesIn(block) {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const pieces = [];
  // Words struck out among the new ones would split a match.
  while (walker.nextNode()) if (!walker.currentNode.parentElement.matches(".same del")) pieces.push(walker.currentNode);
  let [at, passed] = [0, 0];
  const placeOf = (offset, isEnd) => {
    while (passed + pieces[at].length < offset + !isEnd) passed += pieces[at++].length;
    return [pieces[at], offset - passed];
  };
  const ranges = [];
  for (const match of pieces
    .map((piece) => piece.data)
    .join("")
    .matchAll(view.sought)) {
    const range = new Range();
    range.setStart(...placeOf(match.index, false));
    range.setEnd(...placeOf(match.index + match[0].length, true));
    if (ranges.push(range) === MOST_MARKS) break;
  }
  return ranges;
}

/** Gives the first match. `name` is that of a `::highlight` rule. */
function highlight(name, blocks) {
  const ranges = view.sought ? blocks.flatMap(rangesIn).slice(0, MOST_MARKS) : [];
  if (ranges.length) CSS.highlights?.set(name, new Highlight(...ranges));
  else CSS.highlights?.delete(name);
  return ranges[0];
}

/** Scrolls each box around the range, up to the panel. `scrollIntoView` would move a notebook's page too. */
function scrollToRange(range) {
  for (let box = range.startContainer.parentElement; !box.matches("aside"); box = box.parentElement) {
    const [spot, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (spot.top < frame.top || spot.bottom > frame.bottom) box.scrollTop += spot.top - frame.top - frame.height / 3;
    if (spot.left < frame.left || spot.right > frame.right) box.scrollLeft += spot.left - frame.left - frame.width / 3;
  }
}
