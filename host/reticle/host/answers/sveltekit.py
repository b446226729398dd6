"""SvelteKit's form actions and loads, which answer 200 with the real status inside: https://svelte.dev/docs/kit/@sveltejs-kit#ActionResult"""

from reticle.host.answers.base import FINE, Answer, Word, message_of, objects, worst


def read(answer: Answer) -> Word | None:
    match next(iter(answer.json_lines[:1]), None) if answer.text.startswith('{"type"') else None:
        case {"type": "failure", "status": int(status), **rest}:
            return Word("failed", f"{status} {message_of(rest.get('data', ''))}")
        case {"type": "error", "error": dict(error)}:
            return Word("failed", message_of(error))
        case {"type": "redirect", "location": str(url)}:
            return Word("fine", redirect=url)
        case {"type": "success", "status": int()}:
            return FINE
        case {"type": "data", "nodes": list(nodes)}:
            errors = (node for node in objects(nodes) if node.get("type") == "error")
            return worst(Word("suspect" if node.get("status") else "failed", message_of(node)) for node in errors)
    return None
