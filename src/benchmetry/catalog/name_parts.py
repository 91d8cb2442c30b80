"""The snapshot, effort, quantisation, tuning, host and agent that a model's name spells out. Nothing is merged here."""

import re
from dataclasses import dataclass

_HOSTS = (
    "azure|bedrock|cerebras|chutes|deepinfra|fireworks(?:_ai)?|groq|hf|hyperbolic|nebius|novita|nvidia_nim|ollama"
    "|openrouter|parasail|sambanova|sglang|together(?:_ai)?|vertex(?:_ai)?|vllm"
)
_LEVELS = "none|minimal|low|medium|high|x-?high|max|unknown"
_MONTH, _DAY = "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_HOST = _pattern(rf"(?:^|(?<=/))({_HOSTS})/|^(parasail|chutes|deepinfra)-|@({_HOSTS})$")
_EFFORTS = (
    _pattern(rf"_({_LEVELS}|thinking|\d+k)$"),
    _pattern(
        rf" ?\((?:thinking,? )?({_LEVELS}|thinking|\d+k|no thinking|no think)(?: (?:reasoning|think\w*|tokens))*\)$"
    ),
    # After a hyphen, `medium` and `max` name sizes and products (mistral-medium, qwen-max), so they are left alone.
    _pattern(r"-(minimal|low|high|xhigh)$"),
)
_QUANTISATION = _pattern(
    r"[-_ .:(]+((?:nv|mx)?fp(?:4|8|16|32)|bf16|int[48]|nf4|[2-8]-?bit|w[48]a(?:8|16)|awq|gptq|gguf|exl2"
    r"|i?q[2-8](?:_[01k](?:_[sml])?|_xs)?)\)?(?=$|[-_ .])"
)
_SNAPSHOT = _pattern(
    rf"[-_ @(]+(20\d\d-?{_MONTH}-?{_DAY}|{_MONTH}-{_DAY}-20\d\d|{_MONTH}-20\d\d|{_MONTH}-{_DAY}"
    rf"|{_MONTH}{_DAY}|2[3-9]{_MONTH}{_DAY}?|00\d)\)?(?=$|[-_ ])"
)
_TUNING = _pattern(r"[-_ ](instruct|chat|it|base|sft|dpo)(?=$|[-_ ])")


@dataclass(frozen=True)
class NameParts:
    """`base` keeps the tuning, since a tuned model is another model. An organisation's prefix is not a host."""

    base: str
    snapshot: str | None = None
    effort: str | None = None
    quantisation: str | None = None
    tuning: str | None = None
    host: str | None = None
    agent: str | None = None


def _take(pattern: re.Pattern[str], text: str) -> tuple[str, list[str]]:
    found = [next(filter(None, match.groups())).lower() for match in pattern.finditer(text)]
    return pattern.sub("", text), found


def parse_name(name: str) -> NameParts:
    """`AGENT + MODEL` and `MODEL [AGENT]` name an agent."""
    text, agent = name.strip(), None
    if match := re.fullmatch(r"(.+) \+ (.+)", text):
        agent, text = match.groups()
    elif match := re.fullmatch(r"(.+) \[(.+)\]", text):
        text, agent = match.groups()
    text, hosts = _take(_HOST, text)
    efforts: list[str] = []
    for pattern in (_EFFORTS[0], *_EFFORTS):
        text, found = _take(pattern, text)
        efforts = found + efforts
    text, quantisations = _take(_QUANTISATION, text.rpartition("/")[2])
    text, snapshots = _take(_SNAPSHOT, text)
    tunings = ["instruct" if tuning == "it" else tuning for tuning in _take(_TUNING, text)[1]]
    effort = " ".join(efforts).replace("x-high", "xhigh").replace("no thinking", "none").replace("no think", "none")
    return NameParts(
        base=text.strip() or name,
        snapshot=" ".join(snapshots) or None,
        effort=effort or None,
        quantisation=" ".join(quantisations) or None,
        tuning=" ".join(tunings) or None,
        host=hosts[0] if hosts else None,
        agent=agent,
    )
