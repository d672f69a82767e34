# These need libc alone: the probe and process 1 compile them with musl too.
lib_sources = files(
  'address.c',
  'arena.c',
  'buffer.c',
  'chars.c',
  'confidence.c',
  'error.c',
  'file.c',
  'helper.c',
  'login_option.c',
  'message.c',
  'mounts.c',
  'path.c',
  'path_glob.c',
  'process.c',
  'redact.c',
  'redact_argv.c',
  'repository.c',
  'resource.c',
  'search_path.c',
  'secret.c',
  'secret_table.c',
  'secret_token.c',
  'text.c',
  'units.c',
  'url.c',
  'variable.c',
)
lockdown_sources = files('lockdown.c')

# The rest, for programs that use the system's libc.
lib_hosted_sources = files(
  'base64.c',
  'digest.c',
  'git_config.c',
  'git_config_syntax.c',
  'git_hooks.c',
  'json.c',
  'mock_server.c',
  'project_file.c',
  'spawn.c',
  'strict_json.c',
  'yaml_write.c',
)
lib_needs = [
  declare_dependency(include_directories: includes), jansson, sodium, yaml,
  dependency('threads'), # a library of its own before glibc 2.34
]
lib = declare_dependency(
  link_with: static_library(
    'lib', lib_sources, lockdown_sources, lib_hosted_sources, dependencies: lib_needs,
  ),
  dependencies: lib_needs,
)
unit_tests += {'lib/lib': lib, 'lib/spawn': lib, 'lib/strict-json': lib, 'lib/url': lib}
unit_tests += {'lib/redact': lib, 'lib/variable': lib}
unit_tests += {'lib/git-config': lib}

# Apart, so that `stockade` itself loads neither library.
decompress_needs = [lib, dependency('zlib'), dependency('libzstd')]
decompress = declare_dependency(
  link_with: static_library('decompress', 'decompress.c', dependencies: decompress_needs),
  dependencies: decompress_needs,
)
unit_tests += {'lib/decompress': decompress}
unit_tests += {'lib/path-glob': lib}

filters = custom_target(
  'filters',
  output: 'filters.h',
  capture: true,
  command: executable(
    'make-filters',
    'make-filters.c',
    dependencies: seccomp,
    include_directories: includes,
    override_options: ['b_sanitize=none'],
  ),
)
seccomp_filters = declare_dependency(sources: filters)
