import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { ROOT } from './sources.ts';

/** For each row of the page, a source file and the names that its figures have there. */
const SOURCES = {
  'Arrays and objects': 'kernel/nesting.ts MAX_NESTING',
  'An entry of': 'plugins/core/sessions/check.ts MAX_NESTING',
  'A shell line': 'plugins/tools/shell/effects/syntax.ts MAX_DEPTH MAX_WRAPPERS MAX_STEPS MAX_CHARACTERS',
  'Folders of skills': 'plugins/extensions/skills/scan.ts depth folders',
  'Imports of': 'plugins/services/resources/imports.ts MAX_DEPTH MAX_FILES',
  'An instruction file': 'plugins/services/resources/read.ts MAX_BYTES',
  'Front matter': 'plugins/services/resources/markdown.ts MAX_CHARACTERS MAX_VALUES',
  'Instructions that': 'plugins/context/instructions/instructions.ts each together',
  'A config': 'lib/data.ts MAX_VALUES',
  "A skill's": 'plugins/extensions/skills/bundle.ts bytes entries',
  'A repository': 'plugins/authoring/installer/untar.ts bytes entries',
  'The path in': 'plugins/permissions/permissions/rules.ts MAX_PATH',
  'An attachment': 'plugins/core/intake/attach.ts MAX_BYTES',
  'Piped input': 'plugins/frontends/print/stdin.ts MAX_BYTES',
  'A file to edit': 'plugins/tools/files/change/draft.ts MAX_BYTES',
  'A PDF': 'plugins/tools/files/read/read.ts WHOLE_BYTES',
  'A page of': 'plugins/services/pdf/thread.ts seconds bytes',
  'The text of': 'plugins/services/pdf/reader.ts MAX_CHARACTERS',
  'An attached PDF': 'plugins/core/intake/pdf.ts MAX_TEXT_PAGES',
  'A web page': 'plugins/tools/web/fetch.ts bytes pdfBytes',
  'A message from': 'plugins/tools/mcp/stdio.ts MAX_BYTES',
  'A request or': 'plugins/serving/server/options.ts maxBody',
  'Turns running': 'plugins/serving/server/options.ts maxActive',
  'Turns that a tenant begins': 'plugins/serving/tenants/options.ts perMinute',
  'Turns that a tenant has': 'plugins/serving/tenants/options.ts concurrent',
  "A tenant's workspace": 'plugins/serving/tenants/options.ts diskMiB',
  'A request to Studio': 'plugins/frontends/studio/app.ts MAX_BYTES',
  "A webhook's": 'plugins/agents/daemon/triggers/webhooks.ts MAX_BYTES',
  'A line of RPC': 'plugins/frontends/rpc/peer.ts MAX_LINE',
};

const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');
const rows = [...read('docs/limits.md').matchAll(/^\| (.+?) \| (\d.*?) \|/gm)].map(([, what, limit]) => [what, limit]);

test.each(rows)('docs/limits.md has the figures of the source: %s', (what, limit) => {
  const [path, ...names] = Object.entries(SOURCES)
    .find(([start]) => what.startsWith(start))[1]
    .split(' ');
  const stated = [...limit.matchAll(/(\d[\d,]*)( MiB)?/g)].map(
    ([, digits, inMiB], at) => Number(digits.replaceAll(',', '')) * (inMiB && !/MiB/.test(names[at]) ? 2 ** 20 : 1),
  );
  const figureOf = (name: string): number =>
    runInNewContext(new RegExp(`\\b${name}(?: =|:) (?:count\\()?(\\d[\\d_ *]*)`).exec(read(path))[1]);
  expect(stated).toEqual(names.map(figureOf));
});
