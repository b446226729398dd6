"""What the secrets of well-known services look like.

The prefixes are those that secretlint's recommended rules (version 12) know, and a few more. The lengths are looser,
because a secret that was cut or mistyped is still one.
"""

import re

_PREFIXES = (
    "[sr]k_(?:live|test)_", "whsec_",  # Stripe
    "sk-(?:proj|svcacct|admin|ant|or)-", "gsk_", "hf_",  # OpenAI, Anthropic, OpenRouter, Groq, Hugging Face
    "gh[pousr]_", "github_pat_", "glpat-", "npm_", "pypi-AgE", "dckr_pat_",
    "xox[baprso]-", "xapp-", r"ya29\.", "GOCSPX-", r"SG\.", "shp(?:pa|ca|at|ss)_", "lin_api_", "ntn_", "figd_",
    "glc_", "glsa_", "ops_ey", r"hv[sbr]\.", "vc[piark]_",  # Grafana, 1Password, Vault, Vercel
)  # fmt: skip
# A digit or a capital tells a key from a name such as `npm_config_registry`.
_RANDOM = r"(?=[\w.-]*[0-9A-Z])[\w-]{6,}(?:\.[\w-]{6,})*"
# SHA-1, SHA-256 or SHA-512 in base64 for URLs, whose last character has spare bits.
_DIGEST = r"(?:[\w-]{26}|[\w-]{42}|[\w-]{85})[AEIMQUYcgkosw048](?![\w-])"

SHAPES = re.compile(
    "|".join(
        [
            rf"\b(?:{'|'.join(_PREFIXES)}){_RANDOM}",
            r"\b[sr]k_(?:live|test)_\w{6,}|\bsk-(?=[a-z]*[0-9A-Z])[A-Za-z0-9]{20,}|\bdapi[0-9a-f]{32}",
            r"\b(?:AKIA|ASIA)[0-9A-Z]{12,}|\bAIza[\w-]{30,}",
            r"\beyJ[\w-]{8,}(?:\.[\w-]*){0,2}",
            r"(?<=\b[Bb]earer )[\w.~+/=-]{16,}|(?<=\bBasic )[\w+/=]{16,}",
            r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\w+/=\s\\]*",
            # The signature after a timestamp, as itsdangerous and Django write it.
            rf"(?<=[\w-]\.[Y-Za-z][\w-]{{5}}\.)(?=[\w-]*[a-z])(?=[\w-]*(?:[A-Z]{{2}}|[A-Z]\d|\d[A-Z])){_DIGEST}",
            rf"(?:(?<=:[12]\w{{5}}:)|(?<=%3A[12]\w{{5}}%3A)){_DIGEST}",
            # Whoever knows a webhook's address may post to it.
            r"(?<=hooks\.slack\.com/)(?:services|workflows|triggers)/[\w/]{8,}",
            r"(?<=/api/webhooks/)\d{15,}/[\w-]{16,}|(?<=\.office\.com/webhookb2/)[\w@/-]{16,}",
            r"(?<=api\.telegram\.org/bot)\d+:[\w-]{16,}",
        ]
    )
)
