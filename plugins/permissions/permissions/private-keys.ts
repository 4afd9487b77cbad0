// Private keys are found line by line, since output may number their lines or show only some of them.

const BEGIN = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/g;
/** Splits a text at the lines that open and close a key, a certificate or their like. */
const ARMOUR = /(-----(?:BEGIN|END) [A-Z\d ]{1,40}-----)/;
/** How a key starts in base64: RSA in PKCS #1 and #8, elliptic curves in SEC 1 and PKCS #8, Ed25519, and OpenSSH's. */
const START =
  /^(MII...IBAAK|MII...IBADANBgkqhkiG|MH[cQ]CAQEEI|MI[GH].AgEBB|MI[GH].AgEAMB.GByqGSM49|M[CE].CAQAwBQYDK2|b3BlbnNzaC1rZXktdjE)/;
/** OpenSSH fills a line with 70 characters, and all others with 64. */
const WIDTHS = [64, 70];
/** It starts only where a run of base64 does, or each word would be read again from each of its letters. */
const MAY_HOLD_KEY = /(?:^|[^A-Za-z\d+/])[A-Za-z\d+/]{64}|PRIVATE KEY/;
/** Base64, without the letter of an escaped line end before it. With `{6,}`, megabytes would overflow the stack. */
const BASE64 = /(?<!\\)[A-Za-z\d+/]{6}[A-Za-z\d+/]*={0,2}/g;
const LINE_END = /^(["',; ]*(\r|\n|\\[rn]|$)|\s*-----END)/;
const ONE_LINE_BREAK = /^[^\n]*(\n|\\n)[^\n]*$/;
/** What follows these is a hash, or the value of some setting. */
const LABEL = /(sha\d+[-:]|[a-z]["']?(: |=| = )["']?|[._@])$/i;

const isMixed = (text: string): boolean => /[a-z]/.test(text) && /[A-Z]/.test(text) && /[\d+/=]/.test(text);

function linesAfterBegin(text: string, from: number): string[] {
  const next =
    /[\s\S]{1,200}?(?:-----END|(?<!\\)([A-Za-z\d+/=]{40}[A-Za-z\d+/=]*|[A-Za-z\d+/=]{4}[A-Za-z\d+/=]*(?=(?:\\[rn]|[^A-Za-z]){1,20}END )))/y;
  const lines: string[] = [];
  next.lastIndex = from;
  for (let line = next.exec(text)?.[1]; line; line = next.exec(text)?.[1]) lines.push(line);
  return lines.filter((line) => line.length >= 40 || (lines.length > 1 && line.length >= 8));
}

/** A key's start, any full line, and the short one that comes after a full line or before the key's `END`. */
function linesByShape(text: string, endsKey: boolean): string[] {
  const lines: string[] = [];
  let lastFull: number | undefined;
  for (const { 0: found, index } of text.matchAll(BASE64)) {
    const end = index + found.length;
    // A diff puts a plus before a line.
    const line = found.startsWith('+') && found.length % 2 === 1 ? found.slice(1) : found;
    const couldBeLine = isMixed(line) && LINE_END.test(text.slice(end, end + 20));
    const isFull = WIDTHS.includes(line.length) && !LABEL.test(text.slice(Math.max(0, index - 12), index));
    const followsFull =
      lastFull !== undefined && index - lastFull < 200 && ONE_LINE_BREAK.test(text.slice(lastFull, index));
    const isLast = line.length >= 8 && line.length % 2 === 0 && (followsFull || (endsKey && text.length - end < 20));
    if ((START.test(line) && line.length >= 64) || (couldBeLine && (isFull || isLast))) {
      lines.push(line);
      lastFull = WIDTHS.includes(line.length) ? end : undefined;
    }
  }
  return lines;
}

/** The lines of private keys in a text. A certificate's lines look the same, and are spared if its armour is shown. */
export function privateKeyLines(text: string): string[] {
  if (!MAY_HOLD_KEY.test(text)) return [];
  const lines = [...text.matchAll(BEGIN)].flatMap(({ 0: begin, index }) => linesAfterBegin(text, index + begin.length));
  const parts = text.split(ARMOUR);
  return lines.concat(
    parts.flatMap((part, at) => {
      const [opening = '', closing = ''] = [parts[at - 1], parts[at + 1]];
      const [isOpened, isClosed] = [opening.includes('BEGIN'), closing.includes('END')];
      if (at % 2 === 1 || isOpened || (isClosed && !closing.includes('PRIVATE'))) return [];
      return linesByShape(part, isClosed);
    }),
  );
}
