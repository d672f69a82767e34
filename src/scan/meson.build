# What `stockade` links: it starts the scanner, and parses no scanned file.
scan_sources = files(
  'baseline.c',
  'launch.c',
)
scan_needs = [proto, report, workspace]
scan = declare_dependency(
  link_with: static_library('scan', scan_sources, dependencies: scan_needs),
  dependencies: scan_needs,
)

# The gateway reads packs too.
git_pack = declare_dependency(
  link_with: static_library('git-pack', 'git/pack.c', dependencies: lib),
)

if not get_option('scanner')
  subdir_done()
endif

scanner_sources = files(
  'detect/assignment.c',
  'detect/binding.c',
  'detect/column.c',
  'detect/context.c',
  'detect/date.c',
  'detect/detect.c',
  'detect/guess.c',
  'detect/heading.c',
  'detect/host.c',
  'detect/kind.c',
  'detect/name.c',
  'detect/nested.c',
  'detect/number.c',
  'detect/pattern.c',
  'detect/personal.c',
  'detect/position.c',
  'detect/role.c',
  'detect/secret.c',
  'detect/token.c',
  'detect/trigger.c',
  'detect/unicode.c',
  'detect/words.c',
  'git/origin.c',
  'git/reader.c',
  'git/store.c',
  'read/archive.c',
  'read/csv.c',
  'read/decode.c',
  'read/encoding.c',
  'read/format.c',
  'read/grid.c',
  'read/inset.c',
  'read/json.c',
  'read/markup.c',
  'read/names.c',
  'read/notebook.c',
  'read/read.c',
  'read/reading.c',
  'read/sniff.c',
  'read/sql.c',
  'read/sqlite.c',
  'read/stream.c',
  'read/tap.c',
  'read/vfs.c',
  'read/xlsx.c',
  'read/xml.c',
  'scanner/chance.c',
  'scanner/compare.c',
  'scanner/confine.c',
  'scanner/examine.c',
  'scanner/excerpt.c',
  'scanner/hashed.c',
  'scanner/history.c',
  'scanner/history_findings.c',
  'scanner/job.c',
  'scanner/learn.c',
  'scanner/masking.c',
  'scanner/occurrence.c',
  'scanner/profile.c',
  'scanner/record.c',
  'scanner/repositories.c',
  'scanner/results.c',
  'scanner/seen.c',
  'scanner/source.c',
  'scanner/survey.c',
  'scanner/tally.c',
  'scanner/value_set.c',
  'scanner/walk.c',
)
scanner_needs = [
  git_pack, proto, workspace, seccomp_filters, cc.find_library('m'), dependency('threads'), dependency('libhs'),
  dependency('sqlite3'), dependency('libarchive'), dependency('expat'), dependency('zlib'),
  cc.find_library('stdc++', required: false), # for a Hyperscan that is a static library
  dependency('icu-uc'), dependency('icu-i18n'),
  dependency('libcrypto', version: '>=3'),
]
scanner = declare_dependency(
  link_with: static_library('scanner', scanner_sources, dependencies: scanner_needs),
  dependencies: scanner_needs,
)
programs += {'stockade-scan': {'sources': files('scanner/main.c'), 'needs': scanner}}
unit_tests += {'scan/scan-detect': scanner, 'scan/scan-read': scanner, 'scan/scan-launch': [scan, scanner]}
unit_tests += {'scan/scan-unicode': scanner}
