# A whole microVM run, gate and all, beside a bare boot of the same kernel on the same machine.
# Both are emulated, since the lab has no KVM.
# kernel: Debian's
# shellcheck shell=bash
# shellcheck source=lib/measure.bash
source /src/bench/lib/measure.bash

kernel=/src/build/vm-kernel/vmlinuz
printf '%s\n' 'version: 1' 'isolation: microvm' "microvm: {emulate: true, kernel: $kernel}" >/tmp/policy.yaml
run='stockade run --policy /tmp/policy.yaml -- true'
git init -q .

# The bare machine takes its size and its kernel's parameters from a real run's.
$run &
until pid=$(pgrep -x qemu-system-x86); do kill -0 $! && sleep 0.1; done
mapfile -d '' -t words <"/proc/$pid/cmdline"
wait $!
bare='qemu-system-x86_64 -nodefaults -no-user-config -display none -no-reboot -serial null'
for i in "${!words[@]}"; do
  if [[ ${words[i]} == -@(machine|accel|cpu|smp|m|append) ]]; then bare+=" ${words[i]} ${words[i + 1]@Q}"; fi
done

# Its init does nothing but end the machine.
mkdir /tmp/bare
echo 'int reboot(int); int main(void) { return reboot(0x1234567); }' | musl-gcc -static -s -x c - -o /tmp/bare/init
(cd /tmp/bare && echo init | cpio --quiet -o -H newc) >/tmp/bare.cpio

time_commands 1 "$run" "$bare -kernel $kernel -initrd /tmp/bare.cpio"
row 'microVM run -- true / bare boot, emulated' ms "${medians[@]}" '<=' 1.3
