"""Just enough of a mail server. It refuses mail to "nobody"."""

import socketserver
import threading
from contextlib import contextmanager


class _Conversation(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.lower().startswith(b"data"):
                self.wfile.write(b"354 go on\r\n")
                list(iter(self.rfile.readline, b".\r\n"))
            self.wfile.write(
                b"550 no\r\n"
                if b"nobody" in line
                else b"221 bye\r\n"
                if line.lower().startswith(b"quit")
                else b"250 ok\r\n"
            )


@contextmanager
def smtp_server():
    """Yields its port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Conversation) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()
