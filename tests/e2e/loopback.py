"""A DNS server and a web server on loopback, for the actors that use the network."""

import contextlib
import http.server
import ipaddress
import socketserver
import struct
import threading
import time
from collections import namedtuple

DNS_TYPES = {"A": 1, "NS": 2, "CNAME": 5, "PTR": 12, "MX": 15, "TXT": 16, "AAAA": 28}
SERVFAIL, NXDOMAIN = 2, 3
MOST_UDP_BYTES = 512

Query = namedtuple("Query", "name type transport")
Request = namedtuple("Request", "method path headers body time")


@contextlib.contextmanager
def serving(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()


def counted(text):
    return bytes([len(text)]) + text.encode("latin-1")


def wire_name(name):
    return b"".join(counted(label) for label in name.split(".") if label) + b"\0"


def wire_record(owner, kind, value):
    if kind in ("A", "AAAA"):
        data = ipaddress.ip_address(value).packed
    elif kind == "TXT":
        data = b"".join(counted(value[at:at + 255]) for at in range(0, len(value), 255))
    else:
        data = (b"\0\x0a" if kind == "MX" else b"") + wire_name(value)
    return wire_name(owner) + struct.pack("!HHIH", DNS_TYPES[kind], 1, 0, len(data)) + data


class DnsServer(contextlib.ExitStack):
    """Answers from `zone`, {name: {type: [value]}}, as a recursive server does: it follows aliases, and fails on
    a loop of them. `intercept(query)` may give "drop", "refer" or an error code in place of the answer. A name in
    the zone may start with "*."."""

    def __init__(self):
        super().__init__()
        self.zone, self.queries = {}, []
        self.intercept = lambda query: None
        answer = self.answer

        class Udp(socketserver.BaseRequestHandler):
            def handle(self):
                packet, connection = self.request
                if reply := answer(packet, "udp"):
                    connection.sendto(reply, self.client_address)

        class Tcp(socketserver.StreamRequestHandler):
            def handle(self):
                while size := self.rfile.read(2):
                    reply = answer(self.rfile.read(int.from_bytes(size, "big")), "tcp")
                    self.wfile.write(struct.pack("!H", len(reply)) + reply)

        while True:
            tcp = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tcp)
            try:
                udp = socketserver.ThreadingUDPServer(tcp.server_address, Udp)
                break
            except OSError:
                tcp.server_close()
        self.enter_context(serving(tcp))
        self.enter_context(serving(udp))
        self.address = f"127.0.0.1:{tcp.server_address[1]}"

    def types_asked(self, name):
        return sorted(query.type for query in self.queries if query.name == name)

    def look_up(self, name, kind):
        records, seen = [], set()
        while kind != "CNAME" and "CNAME" in self.zone.get(name, {}):
            if name in seen:
                return SERVFAIL, []
            seen.add(name)
            (target,) = self.zone[name]["CNAME"]
            records.append(wire_record(name, "CNAME", target))
            name = target
        held = self.zone.get(name, self.zone.get("*." + name.partition(".")[2]))
        records += [wire_record(name, kind, value) for value in (held or {}).get(kind, [])]
        return NXDOMAIN if held is None else 0, records

    def answer(self, packet, transport):
        labels, at = [], 12
        while size := packet[at]:
            labels.append(packet[at + 1:at + 1 + size].decode().lower())
            at += 1 + size
        (kind,) = (name for name, code in DNS_TYPES.items() if code == packet[at + 2])
        query = Query(".".join(labels), kind, transport)
        self.queries.append(query)
        fault = self.intercept(query)
        if fault == "drop":
            return b""
        if fault == "refer":
            referral = wire_record("test", "NS", "ns.example.net")
            return packet[:2] + struct.pack("!5H", 0x8100, 1, 0, 1, 0) + packet[12:at + 5] + referral
        code, records = (fault, []) if fault else self.look_up(query.name, kind)
        flags = 0x8180 | code
        if transport == "udp" and at + 5 + sum(map(len, records)) > MOST_UDP_BYTES:
            flags, records = flags | 0x0200, []
        header = packet[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0)
        return header + packet[12:at + 5] + b"".join(records)


class WebServer(contextlib.ExitStack):
    """`pages` maps a path to (status, body) or (status, body, headers), or to a function of the request that
    gives one. A body is text, or an iterator of bytes. Any other path gets `otherwise`, which is 404 "not found". With
    `tls`, an ssl.SSLContext, it speaks HTTPS."""

    def __init__(self, address="127.0.0.1", tls=None):
        super().__init__()
        self.pages, self.requests = {}, []
        self.otherwise = (404, "not found")
        # For a page that never answers to wait on.
        self.closing = threading.Event()
        web = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                posted = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                request = Request(self.command, self.path, self.headers, posted, time.monotonic())
                web.requests.append(request)
                page = web.pages.get(self.path, web.otherwise)
                status, body, headers = (*(page(request) if callable(page) else page), {})[:3]
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    for chunk in [body.encode()] if isinstance(body, str) else body:
                        self.wfile.write(chunk)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        class Server(socketserver.ThreadingTCPServer):
            request_queue_size = 512

        server = Server((address, 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        self.enter_context(serving(server))
        self.callback(self.closing.set)
        self.port = server.server_address[1]
        self.url = f"http{'s' if tls else ''}://{address}:{self.port}"

    def never(self, request):
        self.closing.wait()
        return 500, ""

    def paths(self):
        return [request.path for request in self.requests]


def edges(stored, *predicates):
    """The relations with those predicates among exported documents."""
    return {(d["source"], d["predicate"], d["target"]) for d in stored.values()
            if d["dtype"] == "relation" and d["predicate"] in predicates}
