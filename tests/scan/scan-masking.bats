#!/usr/bin/env bats
# What `scan --against` takes for chance, and what for a value that survives.
# shellcheck disable=SC2016 # the variables in quotes are awk's
load ../support/common
load ../support/scan

setup_file() {
  make_people source 1000 >"$BATS_FILE_TMPDIR/source.csv"
  make_people independent 1000 >"$BATS_FILE_TMPDIR/independent.csv"
}

setup() {
  fresh_home
  cp "$BATS_FILE_TMPDIR"/*.csv .
}

# Prints the independent table after an awk action, in which real[N] is the source's cell in that row.
edited() {
  awk -F, -v OFS=, 'NR == FNR { rows[FNR] = $0; next } FNR > 1 { split(rows[FNR], real); '"$1"' } 1' \
    source.csv independent.csv
}
reversed() { awk 'NR == 1 { print; next } { rows[NR] = $0 } END { for (i = NR; i > 1; i--) print rows[i] }'; }
against() { scan "$1" "${2:-copy.csv}" --against source.csv "${@:3}"; }
failing() { report '.masking | map(select(.survived > 0).column) | join(", ")'; }

@test "an independent table passes, and one with 1% of any sensitive column kept fails" {
  same '16 right' "$(make_people trials 1 2)"
}

@test "every column is accounted for, beside what chance gives" {
  edited '$9 = real[9]; $10 = real[10]' >copy.csv
  against 0
  same '["first_name","last_name","birth_date","address","email","phone","passport_no"]' "$(report '.masking | map(.column)')"
  same '["id","plan","balance"]' "$(report '.not_sensitive | map(.column)')"
  same '["key",true,true]' "$(report '.masking[0] | [.compared_by, .same_row > 5, (.by_chance | . > 14 and . < 18)]')"
  against 1 copy.csv --column balance
  same balance "$(failing)"
}

@test "kept values are found in another order, with the key or without it" {
  edited 'if (FNR % 50 == 0) $4 = real[4]' | reversed >copy.csv
  against 1
  same birth_date "$(failing)"
  edited '$4 = real[4]' | reversed | cut -d, -f2- >copy.csv
  against 1
  same birth_date "$(failing)"
  edited '$2 = real[2]; $3 = real[3]' | reversed | cut -d, -f2- >copy.csv
  against 1
  same 'first_name + last_name' "$(failing)"
  reversed <independent.csv | cut -d, -f2- >copy.csv
  against 0
}

@test "one person who was left whole is found, and so is one name among stand-ins" {
  edited 'if (FNR == 500) { $2 = real[2]; $3 = real[3]; $4 = real[4]; $5 = real[5] }' >copy.csv
  against 1
  says 'copy.csv:500 unmasked-value' "$(found)"
  edited '$2 = "User"; $3 = FNR == 500 ? real[3] : "No" FNR' >copy.csv
  against 1
  same 'copy.csv:500 unmasked-value' "$(found)"
}

@test "unsalted digests are found, and salted ones are not" {
  digests() { # COLUMN PYTHON-EXPRESSION, of the value's bytes b
    python3 - "$@" >copy.csv <<'END'
import base64, csv, sys
from hashlib import md5, sha1, sha256, sha384, sha512
rows = list(csv.reader(open("independent.csv")))
for row, real in zip(rows[1:], list(csv.reader(open("source.csv")))[1:]):
    b = real[int(sys.argv[1])].encode()
    row[int(sys.argv[1])] = eval(sys.argv[2])
csv.writer(sys.stdout).writerows(rows)
END
  }
  hashed() { digests "${@:2}" && against 1 && same "$1" "$(report '.masking | map(select(.hashed).column) | join(" ")')"; }
  hashed email 5 'md5(b).hexdigest() + "@example.com"'
  hashed last_name 2 'sha1(b.lower()).hexdigest().upper()'
  hashed phone 6 'sha256(b.replace(b"-", b"")).hexdigest()[:16]'
  hashed birth_date 3 'base64.b64encode(sha256(b).digest()).decode()'
  hashed passport_no 7 'sha512(b).hexdigest()'
  hashed address 4 'sha384(b).hexdigest()'
  hashed email 5 'sha256(b + b"\n").hexdigest()'
  digests 5 'sha256(b"pepper" + b).hexdigest()'
  against 0
}

@test "encoding is no masking" {
  printf 'id,full_name\n1,Zelmira Quillfeather\n2,Ode Varga\n' >source.csv
  for name in 'Zelmira Quillfeather' 'Ode Varga'; do
    printf 'id,full_name\n1,%s\n' "$(printf %s "$name" | base64)" >copy.csv
    against 1
    same full_name=1 "$(survivors)"
  done
  base64 source.csv >notes.txt
  against 1 notes.txt
  same full_name=2 "$(survivors)"
  printf 'id,full_name\n1,%s\n' "$(printf 'Ida Quill' | base64)" >copy.csv
  against 0
}

@test "an empty copy is not clean" {
  mkdir copy
  against 3 copy
  touch copy/people.csv
  against 3 copy
  says 'nothing was compared' "$(report '.unread[].reason')"
}

@test "a date survives in any spelling" {
  printf 'id,dob\n1,1984-03-07\n2,1990-11-23\n' >source.csv
  for date in '7 March 1984' 'March 7th, 1984' 07-MAR-84 3/7/84 19840307 '7. März 1984' '7 de marzo de 1984' \
    1984年3月7日 1984-03-07T00:00:00Z; do
    echo "Born $date." >notes.md
    against 1 notes.md
    same dob=1 "$(survivors)"
  done
  printf 'id,dob\n1,30748\n2,659318400\n' >copy.csv
  against 1
  same dob=2 "$(survivors)"
  scan 1 source.csv --against copy.csv
  same dob=2 "$(survivors)"
  echo 'Born 8 March 1984, or 7 March 1985; version 3.7.84.1.' >notes.md
  against 0 notes.md
}

@test "rows are paired across formats, and a key may come last" {
  as_json() { jq -Rsc 'split("\n")[1:-1] | map(split(",") | {who: {last_name: .[2]}, id: (.[0] | tonumber)}) | reverse'; }
  as_json <independent.csv >copy.json
  against 0 copy.json
  edited 'if (FNR % 20 == 0) $3 = real[3]' | as_json >copy.json
  against 1 copy.json
  same last_name "$(failing)"
}

@test "a column that nothing is known about counts as sensitive, unless it is meant to be kept" {
  sed -i '1s/address/wohnhaft/; 1s/passport_no/xq/' source.csv independent.csv
  edited '$8 = real[8]' >copy.csv
  against 1
  same xq "$(failing)"
  against 0 copy.csv --keep xq
  run -2 stockade scan copy.csv --against source.csv --keep qx
  says 'no column "qx"'
}

@test "what could not be compared is named, and is not clean" {
  unknown() { against 3 "${@:2}" && says "$1" "$(report '.unread[].reason')"; }
  seq 1000 1040 | sed '1s/.*/pin/' >source.csv
  seq 5000 5040 | sed '1s/.*/pin/' >copy.csv
  against 0
  sed '1s/.*/code/' source.csv >copy.csv
  unknown 'column pin was not compared'

  awk -F, 'NR == 1 { print "full_name" } NR > 1 && NR < 60 { for (i = 0; i < 5; i++) print $2 " " $3 }' independent.csv >source.csv
  sort source.csv | grep -v full_name | sed '1i full_name' | reversed >copy.csv
  unknown 'no key to tell'

  echo "10:00:00 Noor Varga signed in as $(value email)" >source.csv.log
  echo nothing >notes.md
  scan 3 notes.md --against source.csv.log
  says 'is not a table' "$(report '.unread[].reason')"
}

@test "a baseline accepts what survives" {
  edited 'if (FNR % 10 == 0) $5 = real[5]' >copy.csv
  against 1
  run -0 stockade scan copy.csv --against source.csv --write-baseline accepted.json
  against 0 copy.csv --baseline accepted.json
}

@test "findings have their own lines in a cell of several" {
  printf 'id,surname\n1,Quillfeather\n' >source.csv
  printf 'id,note\n1,"%s\nfor\nQuillfeather"\n' "$(value email)" >copy.csv
  against 1
  same $'copy.csv:2 email\ncopy.csv:4 unmasked-value' "$(found)"
}

@test "a value survives as a float, padded, split over two columns, or hashed into a UUID" {
  python3 - <<'END'
import hashlib, random, string, uuid
random.seed(1)
def word(): return "".join(random.choices(string.ascii_lowercase, k=8)).title()
def row(): return random.randrange(10**9, 10**10), random.randrange(10**7, 10**8), word(), word(), word() + "@made-up.io"
with open("source.csv", "w") as source, open("copy.csv", "w") as copy, open("fair.csv", "w") as fair:
    print("id,account,passport,name,email", file=source)
    for file in copy, fair:
        print("id,account,passport,a,plan,b,email", file=file)
    for i in range(200):
        real = row()
        print(i, real[0], f"0{real[1]}", f"{real[2]} {real[3]}", real[4], sep=",", file=source)
        for file, (account, passport, a, b, email) in (copy, real), (fair, row()):
            digest = uuid.UUID(hashlib.md5(email.encode()).hexdigest())
            print(i, f"{account}.0", passport, a, "pro", b, digest, sep=",", file=file)
END
  against 1
  same 'account, passport, name, email' "$(failing)"
  against 0 fair.csv
}

@test "UTF-16 within a name is not joined to a cell of the table" {
  printf 'first_name,last_name\nOttoline,Vandersloot\nB\0a\0r\0t\0h\0o\0l\0o\0m\0e\0w\0,Quillfeather\n' >source.csv
  cp source.csv copy.csv
  against 1
  says last_name "$(failing)"
}
