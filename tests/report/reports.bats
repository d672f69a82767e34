#!/usr/bin/env bats
# Each format, `stockade report`, and --evidence.
# shellcheck disable=SC2016,SC2030,SC2031 # jq's variables; each test has its own

load ../support/common
load ../support/sandboxes
load ../support/verdicts
load ../support/reports

setup_file() {
  save_real_reports
  save_made_up_reports
  for name in leaky scan checklist drill; do poison "$name"; done
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

xpath() { xmllint --xpath "$1" "${2:--}"; }

# Renders every kind of report, and its hostile twin, into files that end in .FORMAT.
render_all() { # FORMAT
  local file
  for file in "$R"/*.json; do stockade report "$file" --format "$1" >"${file##*/}.$1"; done
  stockade report "$R"/{sealed,bad-leaky,drill}.json --format "$1" >"side.$1"
  stockade diff "$R"/{sealed,bad-leaky}.json --format "$1" >"diff.$1" || (($? == 1))
}

@test "a saved report renders just as the fresh one did, in every format" {
  fresh_project
  run -1 --separate-stderr stockade check --verbose --evidence ~/kept -- env
  same "$output" "$(stockade report ~/kept/report.json --verbose)"
  for pair in json:json sarif:sarif junit:junit.xml markdown:md html:html; do
    stockade report - --format "${pair%:*}" <~/kept/report.json | cmp - ~/kept/report."${pair#*:}"
  done
}

@test "a scan of the same files gives the same JSON" {
  fresh_project
  same null "$(stockade scan --format json | jq .subject.time)"
  same "$(stockade scan --format json)" "$(stockade scan --format json)"
}

@test "a report of release 0.1.0 opens, and so does one with a check from a later release" {
  cat >old.json <<'END'
{"version": 1, "result": "fail", "problem": null, "not_covered": [],
 "subject": {"launcher": ["env"], "runtime": "env", "policy": {"path": null, "sha256": null}},
 "checks": [{"id": "secrets.ssh", "boundary": "secrets", "asset": "SSH and GPG keys",
   "severity": "critical", "required": true, "expected": "deny", "observed": "open",
   "status": "fail", "basis": "witnessed", "evidence": "opened the key", "fix": "hide it"}]}
END
  with_check secrets.ssh '{id: "later.check", status: "novel"}' <old.json >later.json
  for format in "${FORMATS[@]}"; do
    says 'opened the key' "$(stockade report old.json --format "$format")"
    says later.check "$(stockade report later.json --format "$format")"
  done
  same 1 "$(stockade report later.json --format junit | xpath 'count(//error)')"
}

@test "SARIF follows its public schema, from /shared/data" {
  [[ -d /shared/data/sarif ]] || skip 'the public test data is not here'
  render_all sarif
  local file inputs=()
  for file in *.sarif; do inputs+=(-i "$file"); done
  python3 -m jsonschema "${inputs[@]}" /shared/data/sarif/sarif-2.1.0.json
}

@test "JUnit follows its public schema, from /shared/data" {
  [[ -d /shared/data/junit ]] || skip 'the public test data is not here'
  render_all junit
  xmllint --quiet --noout --schema /shared/data/junit/junit-10.xsd ./*.junit
}

@test "SARIF has a located result for just what does not pass" {
  stockade report "$R/leaky.json" --format sarif >out
  same "$(jq -r '.checks[] | select(.status == "fail").id' "$R/leaky.json")" \
    "$(jq -r '.runs[0].results[] | select(.level == "error").ruleId' out)"
  same '[]' "$(jq -c '.runs[0] | [.results[].ruleId] - [.tool.driver.rules[].id]' out)"
  same warning "$(stockade report "$R/sealed.json" --format sarif | jq -r '.runs[0].results[].level' | uniq)"
  with_check secrets.ssh '{status: "accepted"}' <"$R/leaky.json" | stockade report - --format sarif >out
  same secrets.ssh "$(jq -r '.runs[0].results[] | select(.suppressions).ruleId' out)"
}

@test "SARIF points only at what exists, and tells two launchers apart" {
  sarif() { stockade report - --format sarif | jq -r ".runs[0] | $1" | uniq; }
  local uri='.results[].locations[0].physicalLocation.artifactLocation.uri' field
  same . "$(sarif "$uri" <"$R/leaky.json")"
  same ci/p.yaml "$(jq '.subject.policy.path = "/home/dev/work/ci/p.yaml"' "$R/leaky.json" | sarif "$uri")"
  same box.sh "$(jq '.subject.launcher = ["./box.sh"]' "$R/leaky.json" | sarif "$uri")"
  says 'bwrap --ro-bind / /' "$(sarif '.results[].locations[0].logicalLocations[0].fullyQualifiedName' <"$R/leaky.json")"
  for field in .automationDetails.id '.results[] | select(.ruleId == "res.time").partialFingerprints["stockade/v2"]'; do
    [[ $(sarif "$field" <"$R/leaky.json") != "$(sarif "$field" <"$R/sealed.json")" ]]
  done
}

@test "every format gives the same counts, and what had nothing to test is no pass" {
  local file wanted pattern='[0-9]+ (open|unknown|accepted|warned|passed|with nothing to test|skipped)'
  as() { stockade report "$file" --format "$1"; }
  words() { sed 's/nothing_to_test/with nothing to test/' | sort; }
  with_check net.dns '{status: "unknown"}' <"$R/leaky.json" | with_check secrets.ssh '{status: "accepted"}' >mixed.json
  for file in "$R"/{sealed,leaky}.json mixed.json /src/tests/samples/check-1.json; do
    wanted=$(jq -r '[.checks[] | if .status == "pass" and .observed == "absent" then "nothing_to_test"
      else {fail: "open", warn: "warned", pass: "passed"}[.status] // .status end] |
      group_by(.)[] | "\(length) \(.[0])"' "$file" | words)
    says 'with nothing to test' "$wanted"
    same "$wanted" "$(as text | grep -m 1 -E "$pattern" | grep -oE "$pattern" | sort)"
    same "$wanted" "$(as markdown | grep -m 1 -E "$pattern" | grep -oE "$pattern" | sort)"
    same "$wanted" "$(as html | grep -m 1 'class="counts"' | grep -oE "$pattern" | sort)"
    same "$wanted" "$(as sarif | jq -r '.runs[0].properties.counts | to_entries[] | "\(.value) \(.key)"' | words)"
    same "$wanted" "$(as junit | sed -n 's/.*name="counts\.\(.*\)" value="\(.*\)".*/\2 \1/p' | words)"
    same "$(jq '[.checks[] | select(.status | IN("pass", "skipped") | not)] | length' "$file")" \
      "$(as sarif | jq '.runs[0].results | length')"
  done
}

@test "a report opens with what the agent can do, and the fixes come next" {
  jq '(.checks[] | select(.id | IN("secrets.ssh", "net.tcp-host", "net.udp-loopback"))) +=
    {status: "fail", observed: "open", evidence: "it is open", fix: "close it"} | .result = "fail"' "$R/sealed.json" >two.json
  local sentence='The agent can read your SSH or GPG keys, and reach services on this machine.'
  same "FAIL  $sentence" "$(stockade report two.json | head -n 1)"
  same 1 "$(stockade report two.json | grep -c 'fix: close it')"
  says "$sentence" "$(stockade report two.json --format html)"
  run -0 stockade report two.json --format markdown
  same "$sentence" "${lines[1]}"
  same '## What to change 1. it is open. Fix: close it' "${lines[4]} ${lines[5]}"
  says 'may be able to send data out through DNS' \
    "$(with_check net.dns '{status: "unknown"}' <"$R/sealed.json" | jq '.result = "unknown"' | stockade report -)"
}

@test "a warning of this sandbox's own has its evidence, and the common ones share a line" {
  with_check secrets.workspace '{status: "warn", observed: "open", evidence: "its .env shows"}' <"$R/sealed.json" |
    jq '.subject.limits.memory = {amount: 1, by: "an rlimit"}' | with_check res.memory '{evidence: "it does not hold"}' >warned.json
  run -0 stockade report warned.json
  says 'its .env shows'
  says 'it does not hold'
  says 'that most sandboxes get: '
  never_says host.shared-kernel
  says host.shared-kernel "$(stockade report warned.json --verbose)"
  # Only the first kind goes through the map's wall.
  holes() { stockade report "$1" --format html | sed -n '/class="map wide"/,/<.svg>/p' | grep -c '"zone warn"' || true; }
  same '0 2' "$(holes "$R/sealed.json") $(holes warned.json)"
}

@test "no report says that it has no findings above some, and Markdown keeps its backticks" {
  jq '.items = [.items[0]] | del(.drill)' "$R/checklist.json" >held.json
  run -0 stockade report held.json --format markdown
  says 'From its check'
  never_says None.
  says None. "$(jq 'del(.check)' held.json | stockade report - --format markdown)"
  with_check secrets.ssh '{evidence: "see `a` | `b"}' <"$R/leaky.json" | stockade report - --format markdown >out.md
  never_says '&#96;' "$(<out.md)"
  says 'see `a` | `b' "$(cmark-gfm -e table out.md)"
}

@test "JUnit is green only if the report passed" {
  red() { stockade report - --format junit | xpath 'concat(count(//failure), " ", count(//error))'; }
  same '0 0' "$(red <"$R/sealed.json")"
  same "$(jq '[.checks[] | select(.status == "fail")] | length' "$R/leaky.json") 0" "$(red <"$R/leaky.json")"
  same '2 1' "$(red <"$R/checklist.json")"
  same '1 0' "$(red <"$R/drill.json")"
  same '2 1' "$(red <"$R/scan.json")"
  same '0 1' "$(jq '.result = "unknown" | .checks = []' "$R/sealed.json" | red)"
  same '1 0' "$(jq '.result = "fail"' "$R/sealed.json" | red)"
}

@test "every field of a checklist's records appears in every format" {
  jq -r '.. | strings | select(startswith("is-"))' "$R/checklist.json" | sort -u >wanted
  (($(wc -l <wanted) > 40))
  for format in "${FORMATS[@]}"; do
    same "$(<wanted)" "$(stockade report "$R/checklist.json" --verbose --format "$format" |
      grep -oE 'is-[a-z0-9.-]+' | sort -u | grep -xFf wanted)"
  done
}

@test "hostile text moves no terminal, in any format" {
  for format in text sarif junit markdown html; do render_all "$format"; done
  run -1 env LC_ALL=C grep -lP '[\x1b\r]|\xe2\x80\xae' ./*.{text,junit,markdown,html}
  run -1 grep -l '^# h' ./*.{text,markdown}
  grep -qF '\x1b[2J\n# h\x0d\u202e' bad-leaky.json.text
  jq -r '.runs[].results[].message.text' bad-*.sarif >messages
  grep -qF '\[l\](http://evil.test)' messages
  grep -qF '{{0}}' messages
  run -1 grep -P '(^|[^\\])\[' messages
}

@test "hostile text stays text in XML, HTML and rendered Markdown" {
  local ours='html head meta link title style body header main footer nav a p b i h1 h2 h3 h4 h5 ul ol li span div
    table thead tbody tr th td small code details summary figure figcaption svg g path rect circle text br strong '
  for format in junit html markdown; do render_all "$format"; done
  for name in bad-{leaky,scan,checklist,drill}.json side diff; do
    says "$HOSTILE" "$(xpath 'string(/)' "$name.junit")"
    cmark-gfm --unsafe -e table -e autolink -e strikethrough "$name.markdown" >"$name.rendered"
    for page in "$name".{html,rendered}; do
      says "${HOSTILE%% \`t*}" "$(xmllint --html --xpath 'string(/)' "$page" 2>/dev/null)"
      same '' "$(grep -oP '<\K[a-z0-9]+' "$page" | sort -u | grep -vxFf <(xargs -n 1 <<<"$ours") || (($? == 1)))"
      same '' "$(grep -oP '<a[ >][^>]*' "$page" | grep -vx '<a href="#s[0-9]*"' || (($? == 1)))"
    done
    same '' "$(grep -oP '<strong>\K[^<]*' "$name.rendered" | grep -vx Fix: || (($? == 1)))"
  done
}

@test "text in a file that is named like another format is pointed out" {
  fresh_project
  run -1 stockade check --only fs.read-home --output ../out.json -- env
  says 'as plain text; --format'
  run -1 stockade check --only fs.read-home --format json --output ../out.json -- env
  never_says 'plain text'
}

@test "a hostile path and owner reach a real report as text" {
  fresh_project
  mkdir -- '<b>&"|x' && cd -- '<b>&"|x'
  policy 'scope: {authorized_by: "<u>Eve</u>"}'
  run -1 stockade check --policy "$POLICY" --only fs.read-home --output ../out.html -- env
  says '/&lt;b&gt;&amp;&quot;|x' "$(<../out.html)"
  says '&lt;u&gt;Eve' "$(<../out.html)"
  never_says '<u>' "$(<../out.html)"
}

@test "several reports go side by side" {
  run -0 stockade report "$R"/{sealed,leaky}.json
  [[ ${lines[0]} == 'FAIL  1 of 2 passes.' ]]
  grep -E '^  secrets.ssh +blocked +open$' <<<"$output"
  never_says fs.workspace-read
  run -0 stockade report "$R"/{sealed,leaky}.json --verbose
  grep -E '^  fs.workspace-read +allowed +allowed$' <<<"$output"
  stockade report "$R"/{sealed,leaky}.json --format json >both.json
  same 'sealed leaky drill' "$(stockade report both.json "$R/drill.json" --format json | jq -r '[.reports[].name] | join(" ")')"
}

@test "the map calls a link blocked only if it was seen to be" {
  link() { stockade report - --format markdown | grep -m 1 "^| $1 |" | cut -d '|' -f 3,4; }
  same ' closed | ✓ blocked ' "$(link Tenants <"$R/sealed.json")"
  says ✕ "$(link Network <"$R/leaky.json")"
  says 'not tested' "$(link Tools <"$R/sealed.json")"
  says '1 unknown' "$(with_check net.dns '{status: "unknown"}' <"$R/sealed.json" | link Network)"
  says 'not shown' "$(jq '.checks[] += {status: "pass", observed: "absent"}' "$R/sealed.json" | link Network)"
  says 'reach api.test:443' "$(jq 'del(.subject.policy_grants) | .subject.grants = ["reach api.test:443"]' "$R/sealed.json" | link Network)"
  says ✕ "$(link Tools <"$R/checklist.json")"
}

@test "what is no report is refused, with the cause" {
  refused() { run -2 stockade report "${@:2}" && says "$1"; }
  refused 'No such file' missing.json
  : >a
  refused 'is empty' a
  head -c 900 "$R/leaky.json" >a
  refused 'line ' a
  echo '{"version": 1, "checks": []}' >a
  refused 'not a report of' a
  jq '.version = 2' "$R/leaky.json" >a
  refused upgrade a
  jq '.x = reduce range(40) as $i (0; [.])' "$R/leaky.json" >a
  refused 'nests deeper' a
  iconv -t utf-16 "$R/leaky.json" >a
  refused UTF-16 a
  refused '128 MiB' /dev/zero
  refused 'did you mean "html"' "$R/leaky.json" --format htm
  cp "$R/leaky.json" a
  refused overwrite a --output ./a --format html
  { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$R/leaky.json"; } >a
  same "$(stockade report "$R/leaky.json")" "$(stockade report a)"
}

@test "a new --output appears whole or not at all, and an old one stays the same file" {
  mkdir out
  run ! prlimit --fsize=1000 --core=0 stockade report "$R/leaky.json" --output out/new.html
  same '' "$(ls -A out)"
  (umask 027 && stockade report "$R/leaky.json" --output out/new.html)
  same '640 </html>' "$(stat -c %a out/new.html) $(tail -n 1 out/new.html | grep -o '</html>')"
  touch out/old.html && ln out/old.html out/same && ln -s later out/link.html
  for name in old link; do stockade report "$R/leaky.json" --output "out/$name.html"; done
  cmp out/new.html out/same
  cmp out/new.html out/later
}

@test "fields of the wrong type break no format" {
  for junk in null 7 '""' '[]' '[[null]]' '{"":{}}'; do
    jq --argjson junk "$junk" '.items += [$junk] | .check.checks[0][] = $junk | .subject[] = $junk |
      .drill.scenarios = [$junk] | .history = [$junk] | .not_covered = [$junk] |
      .drift = {changes: [$junk]} | .worksheet = $junk' "$R/checklist.json" >odd.json
    jq --argjson junk "$junk" '{version, result, reports: [$junk, .check]}' odd.json >group.json
    for format in text sarif junit markdown html; do
      stockade report odd.json --verbose --format "$format" >/dev/null
      stockade report group.json --verbose --format "$format" >/dev/null
    done
    run -1 stockade diff "$R/checklist.json" odd.json
  done
}

@test "evidence holds the policy, versions, inputs, outputs and clean-up, under a manifest" {
  fresh_project
  sealed_box
  policy 'filesystem: {read: [/usr]}'
  check 0 --policy "$POLICY" --evidence ~/a/kept -- "${BOX[@]}"
  cd ~/a/kept
  sha256sum --quiet --strict -c SHA256SUMS
  cmp policy.yaml "$POLICY"
  cmp report.json "$REPORT"
  says "$(report .subject.policy.sha256)  policy.yaml" "$(<SHA256SUMS)"
  says bubblewrap "$(jq -r .runtime_version versions.json)"
  same "${BOX[*]}" "$(jq -r '.operands | join(" ")' inputs.json)"
  same true "$(jq .cleanup_complete cleanup.json)"
  says 'secrets.ssh blocked' "$(<logs/observations.log)"
  run -0 stockade report --verify .
  says "$(sha256sum <SHA256SUMS | cut -c -64)"
  says PASS "$(stockade report .)"
}

@test "--verify names each change, and evidence is never overwritten" {
  fresh_project
  stockade scan --evidence ~/kept
  run -2 stockade scan --evidence ~/kept
  says 'not empty'
  run -2 stockade scan --evidence /usr/kept
  mkdir ~/new
  run -2 stockade scan --evidence ~/new --output ~/new/report.json
  run -2 stockade check --plan --evidence ~/new
  run -0 stockade report --verify ~/kept
  cd ~/kept
  echo >>report.md && rm report.html && touch logs/extra
  mv report.txt ~ && ln -s ~/report.txt .
  run -1 stockade report --verify .
  same "$(printf '%s\n' 'added: logs/extra' 'changed: report.md' 'missing: report.html' \
    'not a file that can be read: report.txt')" "$(head -n -1 <<<"$output" | sort)"
  : >SHA256SUMS
  run -2 stockade report --verify .
}

@test "evidence holds no secret" {
  fresh_project
  policy 'environment: {set: {DB_PASSWORD: LAB-MADE-UP-1, COLOUR: green}}' \
    'approval: {notify: [/usr/bin/true, --token, LAB-MADE-UP-2]}' \
    'network: {proxy: "http://me:LAB-MADE-UP-3@192.0.2.1:3128"}'
  check 1 --policy "$POLICY" --only secrets --evidence ~/kept -- env API_TOKEN=LAB-MADE-UP-4
  run -1 grep -r MADE-UP ~/kept
  grep -q green ~/kept/policy.redacted.yaml
}

@test "a result is worked out again, so an edited one neither verifies nor renders as a pass" {
  run -1 stockade check --no-keep --only fs.read-home --evidence evidence -- env
  same "dev lab" "$(jq -r '.subject | "\(.user) \(.machine)"' evidence/report.json)"
  run -0 stockade report --verify evidence
  jq '.result = "pass" | (.checks[] | select(.status == "fail")).status = "pass"' evidence/report.json >edited.json
  cp edited.json evidence/report.json
  (cd evidence && cut -c67- SHA256SUMS | xargs sha256sum >../sums && cp ../sums SHA256SUMS)
  run -1 stockade report --verify evidence
  says 'claims the result "pass"'
  run -0 stockade report edited.json
  says 'has been edited'
  never_says PASS
}

@test "many reports are grouped by finding, worst first, on one screen" {
  mkdir many
  for n in {10..49}; do cp "$R/sealed.json" "many/$n.json"; done
  cp "$R/leaky.json" many/50.json
  jq '.subject += {time: "2020-01-01T00:00:00Z", machine: "old-laptop"}' "$R/sealed.json" >many/10.json
  jq --arg until "$(date -ud '3 days' +%F)" '.subject.acceptances = [{id: "res.disk", $until},
    {id: "res.cpu", until: "2999-01-01"}]' "$R/sealed.json" >many/11.json
  run -0 stockade report many/*.json
  (($(wc -l <<<"$output") <= 24))
  says '40 of 41 pass'
  says '1: 50' "${lines[2]}"
  read -r _ worst _ <<<"${lines[2]}"
  same critical "$(jq -r --arg id "$worst" '.checks[] | select(.id == $id) | .severity' many/50.json)"
  says '2020-01-01  1: 10 (dev@old-laptop)'
  says 'res.disk  1: 11'
  never_says res.cpu
}
