// How sure a share is.

const Z_90 = 1.645;

/** The 90% Wilson interval of a share. */
function wilson(share, count) {
  const pull = Z_90 ** 2 / count;
  const half = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4);
  return { lo: (share + pull / 2 - half) / (1 + pull), hi: (share + pull / 2 + half) / (1 + pull) };
}
