// Finds the place for our script: after the doctype, and before anything that runs.

const FILLER = /\xef\xbb\xbf|\s+|<!--(?:-?>|.*?--!?>)|<\?[^>]*>/sy;
const OPENING = /<!doctype[^>]*>|<(?:html|head|meta(?=\s+charset))(?=[\s/>])(?:[^>"']|(?<==)"[^"]*"|(?<==)'[^']*'|(?<!=)["'])*>/iy;
const BEGUN = /^(<!--|<\?|<!doctype|<(?:html|head|meta\s+charset)(?![\w-]))/i;

/** Undefined until more has come. @param {string} start a byte for each character @param {boolean} isAll */
export function findPlace(start, isAll) {
  let [at, opened] = [0, -1];
  for (;;) {
    const pattern = [FILLER, OPENING].find((each) => ((each.lastIndex = at), each.test(start)));
    if (!pattern) break;
    at = pattern.lastIndex;
    if (pattern === OPENING) opened = at;
  }
  if (!isAll && (start.length - at < "<meta charset=".length || BEGUN.test(start.slice(at)))) return undefined;
  return opened < 0 ? at : opened;
}
