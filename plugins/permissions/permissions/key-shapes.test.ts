import { generateKeyPairSync } from 'node:crypto';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keysIn } from './key-shapes.ts';

const ALPHANUMERIC = 'abcdefghijklmnopqrstuvwzABCDEFGHIJKLMNOPQRSTUVWZ0123456789';
const random = (length, from = ALPHANUMERIC) =>
  fc.sample(fc.constantFrom(...from), { seed: length, numRuns: length, unbiased: true }).join('');
const hex = (length) => random(length, '0123456789abcdef');
const pemLines = [`MII${random(61)}`, random(64), random(65).slice(1), `${random(22)}==`];
const pem = (end) => ['-----BEGIN PRIVATE KEY-----', ...pemLines, '-----END PRIVATE KEY-----'].join(end);

/** A made-up key for each of secretlint's rules. */
const SAMPLES = {
  '1password': `ops_${btoa(JSON.stringify({ key: random(81) }))}`,
  anthropic: `sk-ant-api03-${random(93)}AA`,
  aws: `aws_secret_access_key=${random(40)}`,
  basicauth: `https://ada:${random(12)}@git.test/a`,
  'database-connection-string': `postgres://ada:${random(17)}@db.test/a`,
  databricks: `dapi${hex(32)}`,
  docker: `dckr_pat_${random(27)}`,
  figma: `figd_${random(40)}`,
  github: `ghp_${random(36)}`,
  gitlab: `glpat-${random(20)}`,
  grafana: `glsa_${random(32)}_${hex(8)}`,
  groq: `gsk_${random(52)}`,
  'hashicorp-vault': `hvs.${random(95)}`,
  huggingface: `hf_${random(34, ALPHANUMERIC.slice(0, 48))}`,
  linear: `lin_api_${random(40)}`,
  notion: `ntn_12345678901${random(35)}`,
  npm: `npm_${random(36)}`,
  openai: `sk-proj-${random(74)}T3BlbkFJ${random(74)}`,
  privatekey: pem('\n'),
  sendgrid: `SG.${random(22)}.${random(43)}`,
  shopify: `shpat_${hex(32)}`,
  slack: `https://hooks.slack.com/services/T${random(8)}/B${random(9)}/${random(24)}`,
  vercel: `vcp_${random(40)}`,
};
/** One finds private keys in files of a certain name, and the other finds no secret. */
const NO_SHAPE = ['gcp', 'filter-comments'];

function secretlintFinds(rule, content) {
  const reports = [];
  const context = { report: (found) => reports.push(found), createTranslator: () => (id) => ({ messageId: id }) };
  rule.create(context, {}).file({ content, filePath: 'a.txt', ext: '.txt', contentType: 'text' });
  return reports.length > 0;
}

test.each(
  rules.map((rule) => [rule.meta.id.replace(/.*-rule-/, ''), rule]).filter(([name]) => !NO_SHAPE.includes(name)),
)("what secretlint's rule %s finds is found", (name, rule) => {
  expect(secretlintFinds(rule, SAMPLES[name])).toBe(true);
  expect(keysIn(`key: "${SAMPLES[name]}"`)).not.toEqual([]);
});

test.each([
  `sk_live_${random(24)}`,
  `AIza${random(35)}`,
  `AKIA${random(16, 'ABCDEFGH234567')}`,
  `xoxb-1234567890-${random(24)}`,
  `github_pat_${random(22)}_${random(59)}`,
  `eyJ${random(20)}.eyJ${random(30)}.${random(43)}`,
])('a token is found whole, after an escaped line end too: %#', (token) => {
  expect(keysIn(`a ${token}. "b\\n${token}"`)).toEqual([token]);
});

test.each(['\n', '\r\n', '\\n', '\n12\t'])('each line of a private key is found, parted by %j', (end) => {
  expect(keysIn(`${pem(end)}${end}${random(50)}`)).toEqual(pemLines);
});

const KINDS = [
  ['rsa', 'pkcs1', { modulusLength: 1024 }],
  ['rsa', 'pkcs8', { modulusLength: 1024 }],
  ['ec', 'sec1', { namedCurve: 'P-256' }],
  ['ec', 'sec1', { namedCurve: 'P-384' }],
  ['ec', 'pkcs8', { namedCurve: 'P-256' }],
  ['ec', 'pkcs8', { namedCurve: 'P-521' }],
  ['ed25519', 'pkcs8', {}],
];

test.each(KINDS)('a %s key in %s is found on one line, and its public half is not', (kind, type, options) => {
  const { privateKey, publicKey } = generateKeyPairSync(kind, options);
  const body = privateKey.export({ type, format: 'der' }).toString('base64');
  expect(keysIn(`KEY=${body} is set`)).toEqual([body]);
  const shown = publicKey.export({ type: 'spki', format: 'pem' });
  expect([shown, shown.replace(/.*\n/, ''), shown.replace(/-----END.*/, '')].flatMap(keysIn)).toEqual([]);
});

test.each(['\n', '\r\n', '\\n', '\n12\t', '\n+', '\n-', '\nconf/a.txt:3:', '\n    '])(
  'any lines of a private key are found without its first, parted by %j',
  (end) => {
    const shown = (lines) => keysIn(end + lines.join(end));
    const closing = '-----END PRIVATE KEY-----';
    expect(shown([...pemLines, closing])).toEqual(pemLines);
    expect(shown(pemLines.slice(1))).toEqual(pemLines.slice(1));
    expect(shown([pemLines[2]])).toEqual([pemLines[2]]);
    expect(shown([pemLines[3], closing])).toEqual([pemLines[3]]);
    expect(shown([random(70)])).toEqual([random(70)]);
  },
);

test.each([
  'AKIAIOSFODNN7EXAMPLE',
  `${hex(64)}\n"integrity": "sha384-${random(64)}",\nchecksum: ${random(64)}\n${random(76)}`,
  `ghp_${'x'.repeat(36)}`,
  `task-${hex(32)} risk-or-reward-of-a-rather-long-name`,
  'postgres://postgres:postgres@localhost/app redis://:mysecretpassword@cache ssh://git@git.test/a',
  'https://${user}:${password}@host //registry/:_authToken=${NPM_TOKEN} postgres://u:$DB_PASSWORD@db',
  "if (line === '-----BEGIN PRIVATE KEY-----') return parseEverythingUpToTheEnd(line);",
  'const _authToken = readTokenFromTheKeychain();',
])('ordinary text is left alone: %s', (text) => {
  expect(keysIn(text)).toEqual([]);
});

test.each(['', '-----BEGIN PRIVATE KEY-----\n', 'glc_', '_auth='])(
  'one line of 16 MiB after %j is searched',
  (start) => {
    const token = `ghp_${random(36)}`;
    expect(keysIn(`${start}${random(64).repeat(2 ** 18)}\n${token}`).includes(token)).toBe(true);
  },
);
