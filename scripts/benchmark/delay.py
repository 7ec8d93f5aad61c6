"""A proxy on loopback that holds all data back for a time in each direction."""

import queue
import socket
import threading
import time


def background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Delay:
    def __init__(self, port, seconds):
        self.port, self.seconds = port, seconds
        self.listener = socket.create_server(("127.0.0.1", 0))
        background(self.accept)

    def route(self, database):
        """Sends the contenders through the proxy. The benchmark's own connection stays direct."""
        database.address = database.url = database.url.replace(f":{self.port}/", f":{self.listener.getsockname()[1]}/")

    def accept(self):
        while True:
            client, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
            for source, sink in (client, server), (server, client):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                under_way = queue.Queue(1000)
                background(self.take, source, under_way)
                background(self.give, sink, under_way)

    def take(self, source, under_way):
        data = True
        while data:
            try:
                data = source.recv(1 << 20)
            except OSError:
                data = b""
            under_way.put((time.monotonic() + self.seconds, data))

    @staticmethod
    def give(sink, under_way):
        try:
            for due, data in iter(under_way.get, None):
                time.sleep(max(0, due - time.monotonic()))
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(data)
        except OSError:
            pass
