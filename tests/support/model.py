"""A Messages API on loopback. It checks each request against the API's rules, and plays a policy."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key-for-tests"


def _check(request, previous):
    messages = request["messages"]
    assert request["max_tokens"] <= 16384 and request["cache_control"] and "tool_choice" not in request
    for tool in request["tools"]:
        assert (
            tool["input_schema"]["type"] == "object" and not {"oneOf", "anyOf", "allOf"} & tool["input_schema"].keys()
        )
    for asked, answered in zip(messages, [*messages[1:], {"content": []}], strict=True):
        if asked["role"] == "assistant":
            assert asked["content"] and asked["content"][-1]["type"] != "thinking"
            blocks = [] if isinstance(answered["content"], str) else answered["content"]
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            assert results == [block["id"] for block in asked["content"] if block["type"] == "tool_use"]
    if previous:
        assert messages[: len(previous["messages"])] == previous["messages"], "the history was changed"
        assert (request["system"], request["tools"]) == (previous["system"], previous["tools"])


class _Api(BaseHTTPRequestHandler):
    def log_message(self, *_arguments):
        pass

    def _reply(self, request):
        model, last = self.server, request["messages"][-1]["content"]
        result = json.loads(last[-1]["content"]) if isinstance(last, list) and model.requests[1:] else None
        move = model.policy.send(result) if model.requests[1:] else next(model.policy)
        if isinstance(move, int):
            return move, {"type": "error", "error": {"type": "api_error", "message": "refused"}}
        if isinstance(move, tuple):
            use = {"type": "tool_use", "id": f"use{len(model.requests)}", "name": move[0], "input": move[1]}
            move = {"content": [use], "stop_reason": move[2] if move[2:] else "tool_use"}
        usage = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 100}
        return 200, {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "usage": usage,
            **move,
        }

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        previous = self.server.requests[-1:]
        self.server.requests.append(request)
        try:
            assert self.path == "/v1/messages" and KEY in str(self.headers)
            _check(request, *previous or [None])
            status, reply = self._reply(request)
        except Exception as error:
            self.server.faults.append(error)
            status, reply = 400, {}
        body = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "Retry-After-Ms": 1,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def model_playing(policy):
    """A policy yields a (tool, input) pair, a whole reply or a status, and is sent each tool's result."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Api) as model:
        model.policy, model.requests, model.faults = policy, [], []
        model.env = {"ANTHROPIC_API_KEY": KEY, "RETICLE_HARNESS_BASE_URL": f"http://127.0.0.1:{model.server_port}"}
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
    assert not model.faults, model.faults
