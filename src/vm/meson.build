vm_shared = files('link.c', 'order.c', 'ports.c')
vm_sources = files('cpio.c', 'kernel.c', 'machine.c', 'modules.c', 'shares.c', 'terminal.c', 'vm.c')
vm = declare_dependency(
  link_with: static_library('vm', vm_sources, vm_shared, dependencies: [check, sandbox]),
  dependencies: [check, sandbox],
)
run_needs += [vm]

# The relay and the guest's init. It builds its sandbox with the host's own code, which needs
# glibc's headers; the linker drops all of that code that set-up does not reach.
vm_ends = executable(
  'stockade-vm',
  'boot.c', 'callers.c', 'guest.c', 'main.c', 'relay.c', 'twins.c', '../mcp/sockets.c',
  '../init/protocol.c', '../init/renames.c',
  vm_shared, base_sources, wire_sources, sandbox_sources, doors_sources, lockdown_sources,
  filters, init_image,
  include_directories: [includes, include_directories('../init')],
  sources: '../init/notify.c',
  c_args: ['-fno-sanitize=all', '-ffunction-sections', '-fdata-sections', '-g0'],
  link_args: ['-fno-sanitize=all', '-static', '-s', '-Wl,--gc-sections'],
  override_options: ['b_sanitize=none', 'b_pie=false'],
  pie: false,
)
cli_sources += custom_target(
  'vm-image',
  input: ['image.S', vm_ends],
  output: 'vm-image.o',
  command: [cc.cmd_array(), '-c', '-DVM_FILE="@INPUT1@"', '@INPUT0@', '-o', '@OUTPUT@'],
)
unit_tests += {'vm': vm}
