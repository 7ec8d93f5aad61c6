"""A TCP proxy on loopback that limits the bandwidth of each connection, in each direction."""

import contextlib
import socket
import threading
import time

from databases import Postgres

BUFFER_BYTES = 1 << 16


class BandwidthProxy:
    def __init__(self, server_port: int, bytes_per_second: float) -> None:
        self.server_port = server_port
        self.bytes_per_second = bytes_per_second
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.accept_connections, daemon=True).start()

    def redirect_address(self, database: Postgres) -> None:
        """Sends spoor through the proxy. The benchmark's own connection stays direct."""
        proxy_port = self.listener.getsockname()[1]
        database.address = database.url.replace(f":{self.server_port}/", f":{proxy_port}/")

    def accept_connections(self) -> None:
        while True:
            client = self.listener.accept()[0]
            server = socket.create_connection(("127.0.0.1", self.server_port))
            for sender, receiver in (client, server), (server, client):
                receiver.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.forward_data, args=(sender, receiver), daemon=True).start()

    def forward_data(self, sender: socket.socket, receiver: socket.socket) -> None:
        """An idle connection accumulates credit for one buffer at most."""
        next_send_time = 0.0
        with contextlib.suppress(OSError):
            while data := sender.recv(BUFFER_BYTES):
                now = time.monotonic()
                earliest_time = now - BUFFER_BYTES / self.bytes_per_second
                next_send_time = max(next_send_time, earliest_time) + len(data) / self.bytes_per_second
                if next_send_time > now:
                    time.sleep(next_send_time - now)
                receiver.sendall(data)
        with contextlib.suppress(OSError):
            receiver.shutdown(socket.SHUT_WR)
