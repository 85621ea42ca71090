"""Gives a model back the reasoning that came with its tool calls.

Gemini and Claude refuse the result of a tool unless they get that reasoning again, unchanged. It is
in fields that OpenAI's API does not have, so the client library drops them.
"""

from vault_council._executors.chat.http_client import Json

_MESSAGE_FIELD = "reasoning_details"  # OpenRouter's
_CALL_FIELD = "extra_content"  # Google's own endpoint puts a signature here

Reasoning = dict[str, Json]  # the dropped fields, by the id of the tool call that they came with


def reasoning_in(message: Json) -> Reasoning:
    """Returns the fields of a model's message that must be sent back."""
    found: Reasoning = {}
    for call in message.get("tool_calls") or ():
        fields = {_MESSAGE_FIELD: message.get(_MESSAGE_FIELD), _CALL_FIELD: call.get(_CALL_FIELD)}
        if call.get("id") and any(fields.values()):
            found[call["id"]] = fields
    return found


def restore(messages: list[Json], reasoning: Reasoning) -> None:
    """Puts the dropped fields back into the messages of a request."""
    for message in messages:
        for call in message.get("tool_calls") or ():
            fields = reasoning.get(call["id"], {})
            for holder, name in ((message, _MESSAGE_FIELD), (call, _CALL_FIELD)):
                if fields.get(name):
                    holder[name] = fields[name]
