"""Outgoing connections: the rule that nothing leaves the LAN, trusted certificates, and why a connection failed."""

import ipaddress
import os
import socket
import ssl
from pathlib import Path

from grow_narrator.host.errors import NetworkError


def is_on_lan(address: str) -> bool:
    """Link-local IPv4 does not count as the LAN, since cloud machines serve their credentials there."""
    ip = ipaddress.ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return not (ip.is_global or ip.is_multicast or (ip.version == 4 and ip.is_link_local))


def require_lan(host: str) -> None:
    """Call this before every outgoing connection but a model download."""
    try:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError) as error:
        raise NetworkError(f"The name {host} cannot be found", "Check it, or use an IP address.") from error
    if not all(map(is_on_lan, addresses)):
        raise NetworkError(f"{host} is outside the LAN, so nothing was sent", "Use an address on your own network.")


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """Trust the system's certificate authorities, and the LAN's own."""
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
            raise NetworkError(f"Cannot use {ca_file}: {cause}", "Correct the ca_file setting.") from error
    return context


def connection_failure(peer: str, error: BaseException | None) -> NetworkError:
    """An error that explains the failure. Libraries wrap the socket's error, so the chain of causes is searched."""
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return NetworkError(
                f"{peer} has a certificate that is not trusted ({error.verify_message.rstrip('.')})",
                "Use the name that the certificate was made for, and have ca_file hold your LAN's CA certificate.",
            )
        if isinstance(error, ssl.SSLError):
            return NetworkError(f"{peer} did not set up TLS ({error.reason})", "Check the address's scheme and port.")
        if isinstance(error, TimeoutError):
            return NetworkError(f"{peer} did not answer in time", "Check the address, and that it is running.")
        if isinstance(error, OSError) and error.errno and error.errno > 0:
            return NetworkError(
                f"{peer} cannot be reached ({os.strerror(error.errno)})",
                "Check its scheme and port, and that it is running.",
            )
        error = error.__cause__ or error.__context__
    return NetworkError(f"{peer} closed the connection with no usable answer", "Check the address's scheme and port.")
