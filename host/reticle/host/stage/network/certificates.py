"""The authority that signs for a stage's services. Only the stage's own processes trust it."""

import ssl
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reticle.host.files import write_atomically

if TYPE_CHECKING:
    import trustme

_OWN_NAMES = ("localhost", "127.0.0.1", "::1")


class Authority:
    def __init__(self, cache: Path) -> None:
        self.certificate, self.bundle = cache / "authority.pem", cache / "authorities.pem"
        """The second has the system's too."""
        self._key = cache / "authority.key"
        self._contexts: dict[str, ssl.SSLContext] = {}

    def prepare(self, others: str | None) -> None:
        """It is kept, since the library is slow to load and most stages never need it."""
        if not (self._key.exists() and self.certificate.exists()):
            import trustme

            made = trustme.CA(organization_name="Reticle stage")
            write_atomically(self._key, made.private_key_pem.bytes(), private=True)
            write_atomically(self.certificate, made.cert_pem.bytes())
        file = Path(others or ssl.get_default_verify_paths().cafile or self.certificate)
        bundle = self.certificate.read_bytes() + (file.read_bytes() if file.is_file() else b"")
        if not self.bundle.exists() or self.bundle.read_bytes() != bundle:
            write_atomically(self.bundle, bundle)

    @cached_property
    def _signer(self) -> "trustme.CA":
        import trustme

        return trustme.CA.from_pem(self.certificate.read_bytes(), self._key.read_bytes())

    def server_file(self) -> Path:
        """A key and its certificate, for a server in another process."""
        file = self.certificate.with_name("server.pem")
        write_atomically(
            file, self._signer.issue_cert(*_OWN_NAMES).private_key_and_cert_chain_pem.bytes(), private=True
        )
        return file

    def _answer_for_name(self, connection: ssl.SSLObject | ssl.SSLSocket, name: str | None, _context: object) -> None:
        if name:
            connection.context = self.context(name)

    def context(self, name: str = "localhost") -> ssl.SSLContext:
        """For a server. It answers to whichever name the client asks for."""
        if name not in self._contexts:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._signer.issue_cert(name, *_OWN_NAMES).configure_cert(context)
            context.sni_callback = self._answer_for_name
            self._contexts[name] = context
        return self._contexts[name]
