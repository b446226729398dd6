"""Every message between the page, the probe, the server and the host. The other runtimes get generated copies."""
