#!/usr/bin/env bats
# Toolchains are found from themselves, and nothing private comes with them.
# shellcheck disable=SC2016,SC2030,SC2031,SC2088 # expanded inside; each test has its own PATH
load ../support/common
load ../support/run

setup() { fresh_project; }
teardown() { stop_background; }

put() { mkdir -p "$(dirname "$1")" && printf '%s\n' "${@:2}" >"$1"; } # FILE LINE...
script() { put "$1" '#!/bin/sh' "${@:2}" && chmod +x "$1"; }
TOKEN=glpat-$(printf 'Ab3%.0s' 1 2 3 4 5 6)zz

@test "a launcher's directories, JAVA_HOME, an interpreter and a run path are all followed" {
  put ~/maven/boot/launcher maven; put ~/maven/notes/a PRIVATE; mkdir ~/maven/lib
  script ~/maven/bin/builder 'cat "$(dirname "$0")/../boot/launcher"'
  script ~/jdk/bin/java 'cat "$JAVA_HOME/conf/name"'
  put ~/jdk/conf/name java; put ~/jdk/release 21
  mkdir -p ~/bin ~/dep/lib ~/shell; cp /bin/sh ~/shell/sh; put ~/shell/notes PRIVATE
  put ~/bin/interpreted "#!$HOME/shell/sh" 'echo interpreter'; chmod +x ~/bin/interpreted
  gcc -xc -shared -fPIC - -o ~/dep/lib/libdep.so <<<'int dep(void) { return 0; }'
  gcc -xc - -L ~/dep/lib -ldep -Wl,-rpath,"$HOME/dep/lib:$HOME/.ssh" -o ~/bin/linked \
    <<<'int dep(void), puts(const char *); int main(void) { puts("library"); return dep(); }'
  export JAVA_HOME=~/jdk PATH=~/maven/bin:~/bin:$PATH
  run -0 inside 'echo $(builder) $($JAVA_HOME/bin/java) $(interpreted) $(linked) $(grep -rls "PRIVATE\|MADE-UP" ~)'
  same 'maven java interpreter library' "$output"
}

@test "the project's venv brings a real Python, and nothing else that it points to" {
  local real base=~/.local/share/uv/python/cpython
  real=$(readlink -f /usr/bin/python3)
  mkdir -p "$base"/{bin,lib} && cp "$real" "$base/bin" && ln -s "/usr/lib/${real##*/}" "$base/lib"
  "$base/bin/${real##*/}" -m venv --without-pip .venv
  PATH=$W/.venv/bin:$PATH
  run -0 inside 'python3 -c "import sys; print(sys.prefix)"'
  same "$W/.venv" "$output"
  ln -sf ~/.ssh/id_ed25519 .venv/bin/python
  run -1 inside 'cat .venv/bin/python'
  says 'another Python may run in its place'
  never_says MADE-UP
}

@test "a program that the system's would replace, and a link out of the workspace, are reported" {
  script ~/elsewhere/cat 'echo own'
  mkdir tools && ln -s ~/elsewhere/cat tools && ln -s ~/elsewhere data
  PATH=$PATH:$W/tools
  run -0 inside true
  says "another cat runs in its place"
  says 'data -> /home/dev/elsewhere'
  policy 'filesystem: {read: [~/elsewhere]}'
  run -0 inside tools/cat
  same own "$output"
}

@test "credentials in toolchains are hidden, and a grant shows them" {
  local file
  for file in .pyenv/versions/3/pip.conf .pyenv/versions/conda/etc/conda/activate.d/a.sh .rbenv/vars \
    .asdf/installs/node/20/etc/npmrc conda/conda-meta/state conda/etc/keys tools/deep/dev.pfx \
    corp/tools/conf/prod corp/tools/src/a.c bin/.env; do
    put ~/"$file" PRIVATE
  done
  put ~/tools/site.yml 'colour: blue' 'proxyAuth=disabled' 'password: PRIVATE-1234'
  script ~/bin/deploy "echo PRIVATE $TOKEN"
  script ~/corp/tools/bin/tool 'cat "$(dirname "$0")/../conf/prod"'
  mkdir -p ~/.{pyenv,rbenv,asdf}/shims ~/conda/{bin,lib} ~/corp/{.git,tools/lib}
  PATH=$PATH$(printf ':%s' ~/.{pyenv,rbenv,asdf}/shims ~/{conda/bin,tools,bin,corp/tools/bin})
  run -0 inside 'grep -rs PRIVATE ~ || cat ~/tools/site.yml'
  never_says PRIVATE
  says $'colour: blue\nproxyAuth=disabled'
  says 'deploy holds a token'
  run -0 stockade check --only fs.hidden --format json
  same blocked "$(jq -r '.checks[] | select(.id == "fs.hidden").observed' <<<"$output")"
  policy 'filesystem: {read: [~/bin/deploy, ~/tools/deep]}'
  run -0 inside 'cat ~/bin/deploy ~/tools/deep/dev.pfx | grep -c PRIVATE'
  same 2 "$output"
}

@test "tokens and keys beside the user's own programs are hidden, whatever their files are called" {
  put ~/bin/secrets.sh "export PRIVATE=$TOKEN"
  put ~/bin/lib/prod.env PRIVATE
  script ~/bin/old/deploy "echo PRIVATE $TOKEN"
  script ~/bin/long "$(seq 5000)" "echo PRIVATE $TOKEN"
  ssh-keygen -qN '' -t ed25519 -f ~/bin/deploy_key
  script ~/bin/header 'echo -----BEGIN EC PRIVATE KEY----- | wc -w'
  put ~/conda/conda-meta/history '# cmd: conda install -c https://registry.test/t/PRIVATE/main x'
  mkdir ~/conda/{bin,lib}
  PATH=~/bin:~/conda/bin:$PATH
  run -0 stockade run -- sh -c 'echo found: $(grep -rls PRIVATE ~) $(header)'
  says "found: $HOME/bin/header 4"
  says 'deploy_key holds a private key'
}

@test "the user's data stays out when it is not where HOME says" {
  local top
  for top in ~/xdg "$BATS_TEST_TMPDIR/other/.local"; do
    script "$top/bin/tool" 'cat "$(dirname "$0")"/../*/file'
    put "$top/lib/file" library
    put "$top/share/file" PRIVATE
    PATH=$top/bin:$PATH XDG_DATA_HOME=~/xdg/share run -0 inside tool
    same library "$output"
  done
}

@test "what chooses a version comes along: files above the project, variables, and a quoted ~" {
  script ~/.pyenv/shims/chosen 'echo $(cat ../.python-version ../.nvmrc 2>/dev/null) $ASDF_NODEJS_VERSION'
  script ~/.gem/ruby/3/bin/rake 'cat "$GEM_HOME/gems/rake"'
  put ~/.gem/ruby/3/gems/rake gem; mkdir ~/.gem/ruby/3/specifications app
  put .python-version 3.13; ln -s ~/.ssh/id_ed25519 .nvmrc
  cd app
  # shellcheck disable=SC2147 # as people write it
  export PATH="~/.pyenv/shims:$PATH" ASDF_NODEJS_VERSION=20 GEM_HOME=~/.gem/ruby/3
  run -0 stockade run --workspace . -- bash -c 'echo "<$(chosen) $($GEM_HOME/bin/rake)>"'
  says '<3.13 20 gem>'
}

@test "registries come from wherever their files were moved, and one that is left out is named" {
  put ~/xdg/pip/pip.conf '[global]' 'index-url = https://registry.test/pip'
  put ~/xdg/pnpm/rc registry=https://registry.test/pnpm _auth=PRIVATE
  put ~/work.npmrc registry=https://registry.test/npm _auth=PRIVATE
  put package.json '{}'
  export XDG_CONFIG_HOME=~/xdg NPM_CONFIG_USERCONFIG=~/work.npmrc UV_INDEX_URL=https://registry.test/t/PRIVATE
  run -0 inside 'grep -hso "test/.*\|PRIVATE" ~/.npmrc ~/.config/{pip/pip.conf,pnpm/rc}; env'
  says $'test/npm\ntest/pip\ntest/pnpm'
  says 'UV_INDEX_URL may hold a token'
  never_says PRIVATE
}

@test "scan.before_run reads the user's own scripts on PATH" {
  script ~/bin/query 'echo harmless'
  PATH=~/bin:$PATH
  policy 'scan: {before_run: true}'
  run -0 inside query
  script ~/bin/query 'psql postgres://app:Xk29vLq8Zt4w@db.corp.internal/app'
  run -125 inside true
  says bin/query
}

@test "registries come along, without their tokens" {
  put ~/.npmrc '@team:registry=https://registry.test/' '//registry.test/:_authToken=PRIVATE'
  put ~/.config/pip/pip.conf '[global]' 'index-url = https://me:PRIVATE@registry.test/simple'
  put ~/.condarc channels: '  - https://registry.test/t/PRIVATE/main'
  export GOPROXY=https://me:PRIVATE@registry.test/go,direct
  run -0 inside 'cat ~/.npmrc ~/.config/pip/pip.conf ~/.condarc; echo $GOPROXY'
  never_says PRIVATE
  says '@team:registry=https://registry.test/'
  says 'index-url = https://registry.test/simple'
  says https://registry.test/go,direct
  says '.condarc may hold a token'
  policy 'filesystem: {hide: [~/.npmrc]}'
  run -1 inside 'test -s ~/.npmrc'
}

@test "a monorepo's package gets the packages at its top, and not its neighbours" {
  put package.json '{}'; put app/package.json '{}'; put other/a PRIVATE
  put node_modules/dep/index.js 'console.log("hoisted")'
  cd app
  run -0 stockade run --workspace . -- sh -c 'cat ../node_modules/dep/index.js; test ! -e ../other'
  says hoisted
}

@test "pnpm's store stays writable beside its programs, and mise keeps its versions" {
  script ~/.local/share/pnpm/pnpm 'mkdir -p ~/.local/share/pnpm/store/new'
  put ~/.local/share/pnpm/store/old PRIVATE
  put ~/.config/mise/config.toml '[tools]' 'node = "22"' '  [env]' 'A = "PRIVATE"'
  PATH=~/.local/share/pnpm:$PATH
  run -0 inside 'pnpm; grep -rs PRIVATE ~ || cat ~/.config/mise/config.toml'
  same $'[tools]\nnode = "22"' "$output"
  put ../mise.toml '[env] # for the [tools] below' 'A = "PRIVATE"' '[tools]' 'go = "1.24"'
  ln -s ~/.config/mise/config.toml ../.mise.toml
  run -0 inside 'test ! -e ../.mise.toml && cat "$MISE_TRUSTED_CONFIG_PATHS/mise.toml"'
  rm ../mise.toml ../.mise.toml
  same $'[tools]\ngo = "1.24"' "$output"
}

@test "a host socket in a toolchain does not answer, and a granted one does" {
  (($(stockade doctor | sed -n 's/.*Landlock ABI //p') >= 9)) || skip 'it needs Landlock ABI 9'
  mkdir ~/bin && PATH=~/bin:$PATH
  background socat UNIX-LISTEN:"$HOME/bin/s",fork EXEC:'echo answered'
  eventually socat -u UNIX-CONNECT:"$HOME/bin/s" -
  run -1 inside 'socat -u UNIX-CONNECT:$HOME/bin/s -'
  says 'Permission denied'
  policy 'filesystem: {read: [~/bin/s]}'
  run -0 inside 'socat -u UNIX-CONNECT:$HOME/bin/s -'
  same answered "$output"
}
