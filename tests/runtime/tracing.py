"""Where a script's processes listen and whom they contact, by their system calls."""

import ipaddress
import re
import shlex
from pathlib import Path


def traced(script):
    """The script under strace, which writes the file `trace` in the working folder."""
    # Strace stops a new thread at every call until it makes a traced one. All begin with the last.
    calls = "bind,connect,sendto,sendmsg,sendmmsg,set_robust_list"
    return f"strace -f --seccomp-bpf -qq -o trace -e trace={calls} bash -ec {shlex.quote(script)}"


def addresses(call):
    """Each internet address, with its port, that a system call was given."""
    trace = Path("trace").read_text()
    pattern = rf'{call}\(.*?sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"'
    found = ((ipaddress.ip_address(ip), int(port)) for port, ip in re.findall(pattern, trace))
    return [(getattr(ip, "ipv4_mapped", None) or ip, port) for ip, port in found]


def assert_stayed_on_loopback():
    bound, contacted = addresses("bind"), addresses(r"(?:connect|send\w+)")
    assert min(len(bound), len(contacted)) > 10, "the trace is nearly empty"
    listening = {ip for ip, _ in bound if not ip.is_loopback}
    assert not listening, f"listened at {listening}"
    outside = {(ip, port) for ip, port in contacted if not ip.is_loopback or port == 53}
    assert not outside, f"contacted {outside}"
