// Keys that can be known by their shape alone. The test beside this holds the list to secretlint's recommended rules.
import { privateKeyLines } from './private-keys.ts';
import { isDistinctive, looksRandom } from './secret-values.ts';

/** The opening that each maker gives its tokens, and the least that follows it. */
const TOKENS: Record<string, RegExp> = {
  '1Password': /ops_ey[\w+/=-]{100}/,
  age: /AGE-SECRET-KEY-1\w{58}/,
  'Anthropic, OpenAI and OpenRouter': /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20}|sk-[a-zA-Z\d]{32}/,
  Atlassian: /ATATT3[\w=-]{100}/,
  AWS: /A[KS]IA[A-Z\d]{16}\b/,
  Databricks: /dapi[a-f\d]{32}/,
  DigitalOcean: /do[opr]_v1_\w{64}/,
  Docker: /dckr_pat_[\w-]{27}/,
  Doppler: /dp\.(?:pt|st|sa)\.[\w.]{40}/,
  Figma: /figd_[\w-]{40}/,
  GitHub: /gh[pousr]_\w{30}|github_pat_\w{50}/,
  GitLab: /gl(?:pat|dt|rt|ptt)-[\w.-]{20}(?:[\w.-]*\w)?/,
  Google: /AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40}/,
  Grafana: /glc_[\w+/]{32}[\w+/]*=*|glsa_\w{41}/,
  Groq: /gsk_\w{48}/,
  'HashiCorp Vault': /hv[sbr]\.[\w-]{90}/,
  'Hugging Face': /hf_[a-zA-Z\d]{34}/,
  'JSON Web Token': /eyJ(?<![\w-]{5})[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20}/,
  Linear: /lin_api_\w{32}/,
  Notion: /ntn_\d{11}\w{35}/,
  npm: /npm_[a-zA-Z\d]{36}/,
  Perplexity: /pplx-[a-zA-Z\d]{48}/,
  PyPI: /pypi-AgE[\w-]{50}/,
  SendGrid: /SG\.[\w-]{22}\.[\w-]{43}/,
  Sentry: /sntry[su]_[\w+/=]{60}[\w+/=]*/,
  Shopify: /shp(?:at|ca|pa|ss)_\w{32}/,
  Slack: /(?:xox[abeoprs]|xapp)-\d[\w-]{20}/,
  Stripe: /[sr]k_(?:live|test)_[a-zA-Z\d]{20}|whsec_[a-zA-Z\d]{32}/,
  Supabase: /sbp_[a-f\d]{40}|sb_secret_[\w-]{30}/,
  Vercel: /vc[aikpr]_[a-zA-Z\d]{20}/,
  xAI: /xai-[a-zA-Z\d]{60}/,
};

const WEBHOOK =
  /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{20}[\w/-]*)/;
const IN_URL = /:\/\/([^\s/:@'"`]{0,256})(?::([^\s/@'"`]{1,256}))?@/;
/** The settings in which npm, AWS and git keep a credential. */
const IN_SETTING =
  /(?:_auth(?:Token)?|:_password|aws_secret_access_key|AWS_SECRET_ACCESS_KEY|extra[hH]eader = \w+: \w+)["']?[ =:]{1,4}["']?([\w+/=-]{16}[\w+/=-]*)/;
const PLACEHOLDER = /example|x{6}|your|changeme|placeholder|redacted|[$<{%*]\W|^[$<{%]/i;

const sources = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|');
const TOKEN = `(?:${sources(Object.values(TOKENS))})[\\w-]*`;
let shapes: RegExp | undefined;

/** A password in a URL that a manual or a test would show is left alone. */
const isRealPassword = (password: string): boolean =>
  isDistinctive(password) && (/\d/.test(password) || !/pass|secret|token|oauth/i.test(password));

/** The keys in a text that are known by their shape or by where they stand. */
export function keysIn(text: string): string[] {
  shapes ??= new RegExp(`(${TOKEN})|${sources([WEBHOOK, IN_URL, IN_SETTING])}`, 'g');
  const keys = new Set(privateKeyLines(text));
  // `matchAll` would copy the expression, which takes longer than searching a short text.
  shapes.lastIndex = 0;
  for (let match = shapes.exec(text); match; match = shapes.exec(text)) {
    const { 1: token, 2: hook, 3: user, 4: password, 5: setting, index } = match;
    if (token && !/(?<!\\)[a-z\d]$/i.test(text.slice(Math.max(0, index - 2), index))) keys.add(token);
    if (hook) keys.add(hook);
    if (user && looksRandom(user)) keys.add(user);
    if (password && isRealPassword(password)) keys.add(password);
    if (setting && looksRandom(setting)) keys.add(setting);
  }
  return [...keys].filter((key) => !PLACEHOLDER.test(key));
}
