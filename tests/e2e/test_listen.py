"""Where the daemon listens: on hosts with one IP family, each in a network namespace of its own."""
import os
import platform
import socket
import subprocess
import sys

import pytest

from harness.rounds import light

NAMESPACE = ["unshare", "--net", "--map-root-user"]
FETCH = """import http.client, sys
client = http.client.HTTPConnection(sys.argv[1], 21947)
client.request("GET", "/metrics")
sys.exit(b"memsonde_build_info" not in client.getresponse().read())"""
# As a kernel that was booted with ipv6.disable=1 does, refuses to make an IPv6 socket; then runs a command.
WITHOUT_IPV6 = """import ctypes, errno, os, socket, struct, sys
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
steps = [(LOAD, 0, 0, 0), (JUMP_IF_EQUAL, 0, 3, int(sys.argv[1])),
         (LOAD, 0, 0, 16), (JUMP_IF_EQUAL, 0, 1, socket.AF_INET6),
         (RETURN, 0, 0, 0x50000 | errno.EAFNOSUPPORT), (RETURN, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
PR_SET_SECCOMP, FILTER = 22, 2
program = struct.pack("HP", len(steps), ctypes.addressof(code))
assert ctypes.CDLL(None).prctl(PR_SET_SECCOMP, FILTER, program) == 0
os.execvp(sys.argv[2], sys.argv[2:])"""
SOCKET_SYSCALL = {"x86_64": "41", "aarch64": "198"}


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


needs_namespaces = pytest.mark.skipif(not succeeds(*NAMESPACE, "true"),
                                      reason="this user may not make a network namespace")
needs_network_settings = pytest.mark.skipif(
    not succeeds(*NAMESPACE, "test", "-w", "/proc/sys/net/ipv6/bindv6only"),
    reason="/proc/sys is read-only here, as in most containers")


def serve_in_namespace(machine, preparation, *wrapper):
    script = f'PATH=$PATH:/usr/sbin && ip link set lo up && {preparation} && exec "$@"'
    return machine.serve(light(listen=":21947"), listen=None,
                         wrapper=[*NAMESPACE, "sh", "-c", script, "sh", *wrapper])


def answers_at(daemon):
    enter = ["nsenter", "--user", "--net", "--preserve-credentials", "--target", str(daemon.process.pid)]
    return [host for host in ("127.0.0.1", "::1") if succeeds(*enter, sys.executable, "-c", FETCH, host)]


@needs_namespaces
@pytest.mark.parametrize("preparation, hosts", [
    pytest.param("echo 1 >/proc/sys/net/ipv6/bindv6only", ["127.0.0.1", "::1"], marks=needs_network_settings),
    ("ip address del 127.0.0.1/8 dev lo", ["::1"]),
    pytest.param("echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6", ["127.0.0.1"],
                 marks=needs_network_settings)], ids=["both", "IPv6", "IPv4"])
def test_a_bare_port_works_on_whatever_addresses_there_are(machine, preparation, hosts):
    assert answers_at(serve_in_namespace(machine, preparation)) == hosts


@needs_namespaces
def test_a_bare_port_works_where_the_kernel_has_no_ipv6(machine):
    daemon = serve_in_namespace(machine, "true", sys.executable, "-c", WITHOUT_IPV6,
                                SOCKET_SYSCALL[platform.machine()])
    assert answers_at(daemon) == ["127.0.0.1"]


def test_a_port_that_is_taken_is_named(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = machine.run("serve", "--web.listen-address", f"127.0.0.1:{port}", status=os.EX_OSERR).stderr
    assert f"port {port}" in message and "in use" in message
    assert machine.driver_events() == []
