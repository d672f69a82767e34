kube_sources = files(
  'cluster.c', 'emit.c', 'fleet.c', 'gate.c', 'isolation.c', 'kubectl.c', 'manifests.c', 'merge.c',
  'pod.c', 'unenforced.c',
)
kube = declare_dependency(
  link_with: static_library('kube', kube_sources, dependencies: check),
  dependencies: check,
)
cli_needs += [kube]
unit_tests += {'kube': kube}
