# A made-up machine within the lab, on which an ordinary user can fill /srv, /opt and /var.
# shellcheck shell=bash disable=SC2034 # ON_HOST is for the caller

# Makes ON_HOST enter it. /opt/tool stands for an installed program, which root owns.
with_machine() {
  MACHINE=$(mktemp -d /var/tmp/machine.XXXXXX)
  mkdir -p "$MACHINE"/{home/dev,tmp,var/tmp,run/user/1000,srv,opt/tool,usr,etc,src,proc,sys,dev,old}
  ln -s usr/bin usr/lib usr/lib64 "$MACHINE"
  /src/scripts/lab-home "$MACHINE/home/dev"
  # Not bubblewrap, whose mounts have flags that runsc cannot repeat.
  # shellcheck disable=SC2016 # for the inner shell
  ON_HOST=(unshare -rm sh -ec 'mount --bind "$0" "$0"; cd "$0"
    for name in usr etc src proc sys dev; do mount --rbind "/$name" "$name"; done
    mount --bind /usr/share/doc/bash opt/tool; pivot_root . old; umount -l /old; cd /home/dev/work
    exec unshare --map-user=1000 --map-group=1000 "$@"' "$MACHINE")
}

generate_sandboxes() { # ARG...: as for random_sandboxes.py
  with_machine
  "${ON_HOST[@]}" python3 /src/tests/support/random_sandboxes.py "$@"
}
