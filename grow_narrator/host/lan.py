"""Nothing leaves the LAN: every outgoing connection but a model download asks here first."""

import ipaddress
import socket

from grow_narrator.host.errors import NetworkError


def is_on_lan(address: str) -> bool:
    """Link-local IPv4 is left out: it is where cloud machines keep their credentials."""
    ip = ipaddress.ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return not (ip.is_global or ip.is_multicast or (ip.version == 4 and ip.is_link_local))


def require_lan(host: str) -> None:
    try:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError) as error:
        raise NetworkError(f"The name {host} cannot be found", "Check it, or use an IP address.") from error
    if not all(map(is_on_lan, addresses)):
        raise NetworkError(f"{host} is outside the LAN, so nothing was sent", "Use an address on your own network.")
