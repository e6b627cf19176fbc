// Orders names as a reader would: -10 before -2, 0.25 before 0.5, run-2 before run-10, "under 18" before "18 to 34".
const naturalOrder = (() => {
  const collator = new Intl.Collator("en", { numeric: true });
  const wordStart = String.raw`(?<![\p{L}\p{N}])`;
  const piece = new RegExp(
    [
      String.raw`(?<missing>\(empty\))`,
      String.raw`(?<version>(?<=\bv)\d+(?:\.\d+)+|\d+(?:\.\d+){2,})`,
      String.raw`(?:(?<below>${wordStart}(?:under|below|less than|up to) |[<≤]=? ?)` +
        String.raw`|(?<above>${wordStart}(?:over|above|more than) |[>≥]=? ?))?` +
        // After a letter or a digit, a hyphen only joins words.
        String.raw`(?<sign>${wordStart}[-−+])?` +
        String.raw`(?<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-−+]?\d+(?!\p{L}))?)`,
    ].join("|"),
    "giu",
  );
  const [NUMBER, TEXT, MISSING] = [0, 1, 2];
  const numberPiece = (number, side = 0) => ({ kind: NUMBER, number, side });

  function piecesOf(match) {
    const { missing, version, below, above, sign = "", digits } = match.groups;
    if (missing) return [{ kind: MISSING }];
    if (version) return version.split(".").map((part) => numberPiece(Number(part)));
    const number = Number((sign + digits).replaceAll("−", "-").replaceAll(",", ""));
    if (below) return [numberPiece(number, -1)];
    return [numberPiece(number, above ? 1 : 0)];
  }

  // A known `value` stands in for the text, which then only breaks ties.
  function key(text, value) {
    if (value !== undefined) return { text, pieces: [numberPiece(value)] };
    const pieces = [];
    let end = 0;
    for (const match of text.matchAll(piece)) {
      if (match.index > end) pieces.push({ kind: TEXT, text: text.slice(end, match.index) });
      pieces.push(...piecesOf(match));
      end = match.index + match[0].length;
    }
    if (end < text.length) pieces.push({ kind: TEXT, text: text.slice(end) });
    return { text, pieces };
  }

  function comparePieces(a, b) {
    if (a.kind !== b.kind) return a.kind - b.kind;
    if (a.kind === NUMBER) return a.number - b.number || a.side - b.side;
    return a.kind === TEXT ? collator.compare(a.text, b.text) : 0;
  }

  function compare(a, b) {
    for (let at = 0; at < Math.min(a.pieces.length, b.pieces.length); at++) {
      const order = comparePieces(a.pieces[at], b.pieces[at]);
      if (order) return order;
    }
    return a.pieces.length - b.pieces.length || collator.compare(a.text, b.text);
  }

  return { key, compare };
})();
