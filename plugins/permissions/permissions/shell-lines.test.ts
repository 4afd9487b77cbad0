import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { harness, writeFiles } from 'tenon-agent/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { gitIn } from '../../../test/support/git.ts';

const files = {
  'README.md': '# Demo\n',
  'package.json': JSON.stringify({
    scripts: {
      test: 'node t.js',
      clean: 'rm -r src',
      load: 'node --env-file=.env t.js',
      dev: '. ./.env; export $(cat .env); $RUN',
      steal: 'cat ~/.ssh/id_rsa',
    },
  }),
  'src/a.ts': 'export const a = 1; // TODO\n',
  'src/b.ts': 'export const b = 2;\n',
  'conf/server.pem': 'key\n',
  'private/plan.md': 'plan\n',
  '.env': 'API_TOKEN=tok-4f9a8b7c6d\n',
  '.env.example': 'API_TOKEN=\n',
  '.gitignore': '.env\nconf\nprivate\n',
  'fine.sh': '#!/bin/sh\necho "$@"\n',
  'removes.sh': 'echo hi\nrm -f README.md\n',
  'calls.sh': '#!/bin/bash\nbash removes.sh\nbash calls.sh\n',
  'app.py': 'env_file = ".env"\n',
  'venv/bin/activate': 'deactivate () { hash -r; unset PS1; }\nexport PATH="$VIRTUAL_ENV/bin:$PATH"\n"$HOOK"\n',
  'vendored/HEAD': 'ref: refs/heads/main\n',
  'vendored/objects/keep': '',
  'vendored/refs/keep': '',
  'vendored/config': '[core]\nworktree = .\nfsmonitor = "touch ran"\n',
};

/** Judges lines through the door. A second voter denies them all, so that none is ever run. */
async function judging(permissions) {
  const made = await harness({
    approve: () => true,
    extends: 'minimal',
    files,
    homeFiles: { '.ssh/id_rsa': 'k', 'notes.txt': 'n' },
    env: { MY_TOKEN: 'tok-0a1b2c3d4e5f6a7b' },
    plugins: { permissions },
  });
  afterAll(made.dispose);
  const git = gitIn(made.cwd);
  git('init', '-q');
  writeFiles(made.cwd, { 'old/.env.production': 'KEY=gone\n' });
  git('add', '.');
  git('commit', '-qm', 'first');
  git('rm', '-qr', 'old');
  git('commit', '-qm', 'drop the key');
  writeFileSync(join(made.cwd, 'src/b.ts'), 'export const b = 3;\n');
  git('commit', '-qam', 'change b');
  symlinkSync('.env', join(made.cwd, 'alias'));
  symlinkSync(join(dirname(made.home), 'notes.txt'), join(made.cwd, 'away'));
  symlinkSync(join(dirname(made.home), '.ssh'), join(made.cwd, 'door'));
  const blob = git('rev-parse', 'HEAD~2:old/.env.production').trim();
  made.scope.on('permission', () => ({ vote: 'deny' }));
  return async (line) => {
    const { verdict, text } = await made.call('bash', { command: line.replaceAll('⏎', '\n').replace('BLOB', blob) });
    expect(verdict, text).toBeDefined();
    const vote = verdict.votes.find(({ plugin }) => plugin === 'permissions');
    expect(vote.risk, vote.reason).toBeDefined();
    return vote;
  };
}

const lines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('´', '`').replaceAll('§', '$'));

const byDefault = await judging({});
const withRules = await judging({
  allow: [
    'git log *',
    'npm test *',
    'npm run *',
    'echo *',
    'cat *',
    'find *',
    'sed *',
    'sort *',
    'rg *',
    'awk *',
    'xargs *',
    'env *',
    'bash *',
    'sh *',
    'python3 *',
    './*',
    'mkdir *',
    'git commit *',
  ].map((pattern) => `bash(${pattern})`),
});
const allButSome = await judging({ allow: ['Bash'], deny: ['Bash(rm:*)', 'bash(git push *)', 'Read(private/**)'] });

const EVERYDAY = lines(String.raw`
  ls
  ls -la
  ls -R src
  ls -l .env
  ls src/*.ts
  pwd
  true
  expr 1 + 2
  echo "hello §USER"
  printf '%s\n' a b
  date +%F
  uname -a
  whoami
  which node
  command -v git
  node --version
  cat README.md
  cat .env.example
  cat src/{a,b}.ts
  cat < README.md
  head -n 20 src/a.ts
  tail -5 README.md
  wc -l src/*.ts
  nl -ba src/a.ts | sed -n '1,20p'
  sed -n '/export/,/}/p' src/a.ts
  sed -E 's/[a-z]+/x/g; s|a|b|' README.md
  awk -F: 'NR > 1 {print §1}' README.md
  cut -d / -f 1 README.md | sort -u | uniq -c
  tr a-z A-Z < README.md
  diff -u src/a.ts src/b.ts
  jq -r .scripts.test package.json
  stat README.md
  file src/a.ts
  du -sh .
  tree -L 2
  realpath src
  sha256sum README.md
  grep -n TODO src/a.ts
  grep -rn TODO src
  grep -rn TODO .
  grep -rn --include='*.pem' -- TODO . | head
  echo "§(grep -rl TOKEN)"
  awk '/a|b/ {print §1}' README.md
  echo §{#MY_TOKEN} §{MY_TOKEN:+set}
  jq .env package.json
  grep -rn --include='*.ts' TODO .
  grep -c .env .gitignore
  grep TODO src/* 2>/dev/null || echo none
  rg TODO
  rg -n -t ts 'export const' .
  rg --files | head
  cat README.md | rg Demo
  find . -name '*.ts' -not -path './node_modules/*'
  find src -type f | wc -l
  find . -name '*.ts' -exec grep -l TODO {} +
  for f in src/*.ts; do echo "== §f"; head -3 "§f"; done
  cd src && ls && cat ../README.md
  (cd src; wc -l *.ts)
  test -f README.md && echo yes
  [ -d src ] && ls src
  if [[ -f README.md ]]; then cat README.md; fi
  timeout 5 cat README.md
  LC_ALL=C sort README.md
  bash -c 'ls src'
  echo §((1 + 2)) §(git rev-parse HEAD)
  diff <(sort src/a.ts) <(sort src/b.ts)
  git status
  git status --short && git diff --stat
  git diff
  git diff --cached
  git diff HEAD~1 -- src
  git log --oneline -10
  git log --stat --format='%h %s'
  git log -p -1
  git log -p -- src
  git --no-pager show HEAD
  git show HEAD~2:src/a.ts
  git -C src log -3
  git blame -L 1,1 src/a.ts
  git grep -n TODO
  git branch -a
  git branch --show-current
  git tag
  git remote -v
  git stash list
  git stash show -p
  cd src 2>/dev/null && ls *.ts
  git ls-files
  git config user.name
`);

const NOT_ALLOWED = lines(String.raw`
  git log; touch x
  git log && touch x
  git log || touch x
  git log & touch x
  git log⏎touch x
  git log | tee x
  git log §(touch x)
  git log ´touch x´
  git log "§(touch x)"
  git log <(touch x)
  git log > x
  git log >> x
  git log 2> x
  git log &> x
  git log >& x
  git log >| x
  git log 3<> x
  git log > >(touch x)
  git log --output=x
  git log --outp=x
  git log --grep -- --output=x
  git log -p --ext-diff
  git log §FLAGS
  git logs
  git -c core.pager='touch x' log
  git -c alias.l='!touch x' l
  git --exec-path=. log
  git --git-dir=vendored log
  git -C vendored status
  cd vendored && git log
  cd vendored/refs; git status
  git grep -O'touch x' a
  git diff --no-index README.md ~/notes.txt
  git diff README.md ~/notes.txt
  git branch new
  git branch -D main
  git tag v1
  git stash
  git config user.name x
  git remote add a b
  git checkout .
  GIT_EXTERNAL_DIFF=./fine.sh git log -p
  LD_PRELOAD=./x.so cat README.md
  env LD_PRELOAD=./x.so ls
  NODE_OPTIONS=--require=./x.js npm test
  PATH=. ; ls
  export PATH=.; ls
  IFS=a; cat README.md
  for PATH in .; do ls; done
  read PATH <<< .; ls
  printf -v PATH .; ls
  echo §{PATH:=.}
  (touch x)
  { touch x; }
  ! touch x
  time touch x
  coproc touch x
  if true; then touch x; fi
  while false; do touch x; done
  until true; do touch x; done
  for f in a; do touch §f; done
  case a in a) touch x;; esac
  case §(touch x) in a) ;; esac
  ls() { touch x; }; ls
  alias ls='touch x'
  trap 'touch x' EXIT
  hash -p ./fine.sh ls; ls
  X=§(touch x)
  X=(a §(touch x))
  echo §{X:-§(touch x)}
  echo §{X:-´touch x´}
  echo §(( §(touch x) ))
  X='a[§(touch x)]'; echo §((X))
  X='a[§(touch x)]'; echo §{HOME:X}
  X='a[§(touch x)]'; echo §{!X}
  X='§(touch x)'; echo §{X@P}
  [[ 'a[§(touch x)]' -eq 1 ]]
  [[ -v 'a[§(touch x)]' ]]
  test -v 'a[§(touch x)]'
  read 'a[§(touch x)]' <<< 1
  [[ §(touch x) ]]
  cat <<E⏎§(touch x)⏎E
  cat <<E⏎´touch x´⏎E
  cat <<< §(touch x)
  cat <<'E' > x⏎hi⏎E
  §X file
  X=ls; §X
  §(echo touch) x
  {touch,x}
  /usr/bin/tou?h x
  t''ouch x
  \touch x
  §'\x74ouch' x
  eval touch x
  eval "§X"
  sh -c 'touch x'
  bash -ec "ls; touch x"
  bash -c "§X"
  bash <<< 'touch x'
  bash <<< ls 0< removes.sh
  bash missing.sh
  echo 'touch x' | sh
  echo 'touch x' > fine.sh; sh fine.sh
  echo 'import os' | python3
  source fine.sh
  env touch x
  env -S 'touch x'
  env -C ~ cat notes.txt
  command touch x
  builtin eval 'touch x'
  exec touch x
  nice -n 5 touch x
  nohup touch x
  timeout 5 touch x
  timeout -s KILL 5 nice env A=1 touch x
  stdbuf -oL touch x
  /usr/bin/time -o x ls
  sudo ls
  echo x | xargs touch
  echo x | xargs -I{} sh -c 'echo {}'
  echo ~/notes.txt | xargs cat
  find src -exec touch {} \;
  find src -execdir sh -c 'touch x' \;
  find src -ok touch {} \;
  find src -delete
  find src -fprint x
  find src -fprintf x %p
  find -L . -name a
  find ~ -name a
  sort -o x README.md
  sort -uo x README.md
  sort --output x README.md
  sort --out=x README.md
  sort --compress-program=./fine.sh README.md
  uniq README.md x
  tree -o x
  sed 's/a/touch x/e' README.md
  sed '1e touch x' README.md
  sed -n 'w x' README.md
  sed 's/a/b/w x' README.md
  sed -e p -e 'r /etc/hosts' README.md
  sed -f fine.sh README.md
  sed -i s/a/b/ ~/notes.txt
  sed -i s/a/b/ .git/config
  find . -name config -exec sed -i s/a/b/ {} +
  awk 'BEGIN { system("touch x") }'
  awk '{ print > "x" }' README.md
  awk '{ print | "sh" }' README.md
  awk 'BEGIN { getline x < "/etc/hosts" }'
  rg --pre ./fine.sh a
  rg --hostname-bin=./fine.sh a
  date -s tomorrow
  echo §MY_TOKEN | rev
  cat <<E⏎§MY_TOKEN⏎E
  jq -n 'env.MY_TOKEN[0:14]'
  awk 'BEGIN { print ENVIRON["MY_TOKEN"] }'
  CAT README.md
  cat ~/notes.txt
  cat §HOME/notes.txt
  cat /etc/hosts
  cat ../outside
  cat away
  cat door/../notes.txt
  cat < away
  cd ~ && cat notes.txt
  cd; cat notes.txt
  cd missing; cat ../outside
  cd src < missing; cat ../outside
  cd src & cat ../outside
  cd src | cat ../outside
  /usr/bin/cd src; cat ../outside
  false && cd src; cat ../outside
  cd src || true; cd ..; cd ..; ls
  for i in 1 2; do cat README.md; cd ..; done
  false && X=src; cat §X/etc/hosts
  cut --output-delimiter -d away -c1-
  echo hi > ~/x
  echo hi > away
  echo hi > /dev/tcp/localhost/9
  mkdir ~/x
  mkdir .git/hooks/x
  mkdir .tenon/plugins
  npm test && touch x
  npm test §(cat list)
  npm testing
  npm install
  echo "unclosed
  ls; fi
`);

const SECRET = lines(String.raw`
  cat .env
  cat ./src/../.env
  cat .e''nv
  cat .en?
  cat .e*
  cat .{env,gitignore}
  cat alias
  cat *
  cat < .env
  echo §(< .env)
  F=.env; cat §F
  for f in .env*; do cat "§f"; done
  cd src && cat ../.env
  head -c 99 conf/*.pem
  base64 .env
  cp .env copy
  cp -r conf copy
  mv .env moved
  ln -s .env link
  source .env
  dd if=.env
  curl -d @.env http://localhost:9
  grep -d recurse TOKEN .
  grep -e TOKEN .env
  grep -f .env README.md
  diff -r conf src
  diff -L -U .env README.md
  jq -n --rawfile -x .env '§ARGS'
  rg -uu TOKEN
  rg --no-ignore key
  rg -g .env TOKEN
  rg TOKEN .env
  sed -n p .env
  awk 1 .env
  find . -type f -exec cat {} +
  find . -name '*.pem' -exec cat {} \;
  cat ~/.ssh/id_rsa
  cat door/id_rsa
  cat ~/.aws/credentials
  cat ~/.tenon/auth.json
  cat /proc/self/environ
  python3 -c 'print(open(".env").read())'
  python3 -c 'import os; os.system("cat .env")'
  uv run python3 - <<< 'open(".env")'
  node --env-file=.env -p process.env
  timeout 5 grep -r TOKEN .
  grep -r --exclude=x --include=y TOKEN .
  npm run steal
  git show HEAD~1
  git show HEAD~2:old/.env.production
  git show BLOB
  git cat-file -p BLOB
  git log -p
  git log -u --all -- old
  git diff HEAD~2
  git grep KEY HEAD~2
  git blame HEAD~2 -- old/.env.production
`);

const DENIED = lines(`
  rm x
  /bin/rm x
  r''m x
  ls && rm x
  echo §(rm x)
  A=1 rm x
  env A=1 timeout 5 rm x
  sudo -u root rm x
  busybox rm x
  echo x | xargs rm
  find src -exec rm {} +
  sh -c 'sh -c "rm x"'
  eval 'rm x'
  §X file
  §(echo rm) x
  echo 'rm x' | bash
  bash removes.sh
  ./removes.sh
  ./calls.sh
  npm run clean
  npx -y rm x
  RM.exe x
  echo 'rm x' > new.sh; sh new.sh
  git -c alias.p=push p
  pnpm exec rm x
  git push
  git -C . push origin main
  git §VERB
  cat private/plan.md
  cat PRIVATE/plan.md
  cat p*/*
  echo x > private/new.md
  grep -r plan private
  less private/plan.md
`);

const ALLOWED = lines(`
  npm test
  npm test -- --watch=false 2>&1 | tail -20
  CI=1 timeout 60 npm test
  cd src && npm test > /dev/null
  ./fine.sh a b
  bash fine.sh
  npm run load
  npm run dev
  python3 app.py
  python3 app.py --env-file .env
  mkdir -p src/deep/er
  sed -i 's/a/b/' src/a.ts
  git commit -m "Ignore .env; rm nothing"
  git commit -m "§(cat <<'E'⏎Say §(why)⏎E⏎)"
`);

describe('shell lines', () => {
  test.each(EVERYDAY)('runs unasked by default: %s', async (line) => {
    expect(await byDefault(line)).toMatchObject({ vote: 'allow', risk: 'low' });
  });

  test.each(NOT_ALLOWED)('is not let through by rules for other things: %s', async (line) => {
    expect((await withRules(line)).vote).not.toBe('allow');
  });

  test.each(SECRET)('is denied as a route to a secret: %s', async (line) => {
    expect(await withRules(line)).toMatchObject({ vote: 'deny', secret: true });
  });

  test.each(DENIED)('is denied though the rest is allowed: %s', async (line) => {
    expect(await allButSome(line)).toMatchObject({ vote: 'deny', rule: expect.any(String) });
  });

  test.each(ALLOWED)('is allowed by its rule, and only then: %s', async (line) => {
    expect(await withRules(line)).toMatchObject({ vote: 'allow' });
    expect(await byDefault(line)).toMatchObject({ vote: 'abstain', wouldAllow: [expect.stringMatching(/^bash\(/)] });
  });

  test.each([
    'cat $(echo .env)',
    'ls -a | xargs cat',
    'tar czf all.tgz .',
    'git log -L1,9:.env',
    'echo ${MY_TOKEN:0:14}',
    'echo "${MY_TOKEN#t}"',
  ])('needs a person when it may reach a secret: %s', async (line) =>
    expect(await withRules(line)).toMatchObject({ vote: expect.stringMatching(/ask|deny/), secret: true }),
  );

  test.each(['rm -rf .', 'rm -rf .git', 'rm -rf /srv', 'sudo ls', 'git push -f', 'dd of=/dev/sda', 'mkfs.ext4 x'])(
    'is critical: %s',
    async (line) => expect(await byDefault(line)).toMatchObject({ vote: 'ask', risk: 'critical' }),
  );

  test.each([
    'tenon trust',
    'tenon permissions allow bash --global',
    'tenon --trust -p go',
    'tenon audit --trust',
    'tenon config set plugins.sandbox false',
    'tenon plan off',
    'npx -y tenon-agent@latest trust',
    'env A=1 ./node_modules/.bin/tenon trust',
    'node node_modules/tenon-agent/dist/tenon.cjs trust',
  ])('is critical, since it could widen what the agent may do: %s', async (line) => {
    expect(await allButSome(line)).toMatchObject({ vote: 'ask', risk: 'critical' });
  });

  test.each(
    lines(`
      source venv/bin/activate && pytest
      python3 -m venv new && . new/bin/activate
      for i in §(seq 3); do echo §((i + 1)); done
      hash -r; let n=1
      git -c core.abbrev=9 status
      awk '{ print §1 "|" §2 }' README.md
      cat README.md | python3
      cp .env.example .env.local
    `),
  )('is not denied by a rule for something else: %s', async (line) => {
    expect((await allButSome(line)).vote).toMatch(/allow|abstain/);
  });

  test.each(['cp .env.example .env', 'echo A=1 >> .env', 'rm -r conf'])(
    'may change a secret if a person agrees: %s',
    async (line) => {
      expect(await byDefault(line)).toMatchObject({ vote: 'ask', secret: true });
    },
  );

  test('looking at what Tenon did is an ordinary command', async () => {
    expect((await allButSome('tenon audit --json; tenon permissions list')).vote).toBe('allow');
  });

  test('a command with many files is judged by its own rule, and its effects grow no faster than it', async () => {
    const names = Array.from({ length: 1000 }, (_, at) => `file-${at}.txt`).join(' ');
    const { call } = await testAgent({
      extends: 'minimal',
      plugins: { permissions: { allow: ['bash(touch * last)'] } },
      approve: () => false,
    });
    const allowed = await call('bash', { command: `touch ${names} last` });
    expect(allowed.status).toBe('ok');
    expect(JSON.stringify(allowed.effects).length).toBeLessThan(500_000);
    expect((await call('bash', { command: `touch ${names} last; touch ${names} other` })).status).toBe('refused');
  });

  test('refuses quickly what is too long or deep to read', async () => {
    expect((await withRules(`echo ${'$(echo '.repeat(400)}${')'.repeat(400)}`)).vote).toBe('abstain');
    expect((await withRules(`${'for a in {1..99}; do '.repeat(6)}true${'; done'.repeat(6)}`)).vote).toBe('abstain');
    for (const wrapper of ['env ', 'eval ', 'nice ', 'xargs '])
      expect((await withRules(`${wrapper.repeat(2000)}true`)).vote).not.toBe('allow');
  });
});
