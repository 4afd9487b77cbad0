import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { testProject } from '../support/cli.ts';

/** Notes each call, and knows only what it was told to create. */
const GCLOUD = `#!/bin/sh
echo "$*" >> "$HERE/calls"
case "$*" in
  'secrets create'*) touch "$HERE/$3" ;;
  'secrets versions add'*) cat > "$HERE/$4" ;;
  'secrets describe'*) test -e "$HERE/$3" ;;
  'run deploy'*mount-path=/data*) echo '        - mountPath: /data' > "$HERE/service" ;;
  'run services describe'*) cat "$HERE/service" ;;
  *describe*) exit 1 ;;
esac
`;

const MOUNT = '--add-volume-mount=volume=data,mount-path=/data';

async function cloudProject() {
  const { cwd, read } = await testProject({ files: { gcloud: GCLOUD } });
  chmodSync(join(cwd, 'gcloud'), 0o755);
  const run = (more, ...flags) => {
    const env = { PATH: `${cwd}:${process.env.PATH}`, HERE: cwd, TENON_MODEL: 'openai/gpt-5', ...more };
    return spawnSync('bash', [join(ROOT, 'deploy/cloud-run.sh'), 'mine', 'us-east1', ...flags], {
      env,
      encoding: 'utf8',
    });
  };
  const deploy = (more, ...flags) => {
    expect(run(more, ...flags)).toMatchObject({ status: 0 });
    return read('calls').trim().split('\n').at(-1);
  };
  return { read, run, deploy };
}

test('the Cloud Run script keeps secrets off command lines, and a later run keeps what an earlier one set', async () => {
  const { read, deploy } = await cloudProject();
  expect(deploy({ OPENAI_API_KEY: 'sk-private', MAY_LOSE: 'files,turns' })).toMatch(
    /^run deploy tenon .*bucket\.yaml.*--max-instances=1$/,
  );
  const token = read('tenon-tenon-token');
  deploy({ DATABASE_URL: 'postgres://private' }, MOUNT);
  expect(deploy({})).toMatch(/fleet\.yaml.*OPENAI_API_KEY=.*DATABASE_URL=/);
  expect([read('tenon-openai-api-key'), read('tenon-tenon-token'), token.length]).toEqual(['sk-private', token, 64]);
  expect(read('calls')).not.toMatch(new RegExp(`private|${token}`));
});

test('it makes nothing that would lose turns or files, unless that is accepted', async () => {
  const { read, run } = await cloudProject();
  const lost = (more, ...flags) => {
    const { status, stderr } = run(more, ...flags);
    return [status, ...stderr.match(/(?<=would lose )\w+/g)];
  };
  expect(lost({})).toEqual([2, 'turns', 'files']);
  expect(lost({ MAY_LOSE: 'files' })).toEqual([2, 'turns']);
  expect(lost({}, MOUNT)).toEqual([2, 'turns']);
  expect(lost({ DATABASE_URL: 'postgres://private' }, `${MOUNT}base`)).toEqual([2, 'files']);
  expect(read('calls').replace(/.* describe .*\n/g, '')).toBe('');
});
