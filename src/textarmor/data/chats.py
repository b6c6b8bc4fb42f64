"""Chat messages, as for fine-tuning: the user writes the text, and the assistant the label."""

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import is_label_title, is_text_title
from textarmor.data.table import Cell, JsonObject, cell_text, fold

_CHAT_KEYS = ("messages", "conversations", "conversation")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}
_LONGEST_LABEL = 100  # characters

type _Message = tuple[str, Cell]
"""A role and its content."""


def chat_key(record: JsonObject) -> str | None:
    """The key under which the record holds a chat. None if it has none, or also has a text."""
    for key, value in record.items():
        if isinstance(value, list) and fold(str(key)) in _CHAT_KEYS and _is_chat(value):
            return None if any(is_text_title(str(title)) for title in record) else key
    return None


def _is_chat(items: list[Cell]) -> bool:
    messages = [_message(item) for item in items]
    return all(messages) and any(message and message[0] == "user" for message in messages)


def _message(item: Cell) -> _Message | None:
    """A message as OpenAI or ShareGPT writes it, or None if the item is something else."""
    if not isinstance(item, dict):
        return None
    fields = {fold(str(key)): value for key, value in item.items()}
    if "role" in fields and not any(map(is_label_title, fields)):
        role, content = fields["role"], fields.get("content")
    elif "from" in fields and "value" in fields:
        role, content = fields["from"], fields["value"]
    else:
        return None
    role = fold(cell_text(role))
    return _ROLES.get(role, role), content


def flatten_chat(place: str, record: JsonObject, key: str) -> JsonObject:
    """The record with a text and a label in place of its chat. A label beside the chat wins.

    `place` names the row in messages.
    """
    items = record[key]
    assert isinstance(items, list)
    turns = [turn for turn in map(_message, items) if turn and turn[0] != "system"]
    roles = [role for role, _ in turns]
    if roles not in (["user"], ["user", "assistant"]):
        raise InputError(
            f"{place} is not one message of the user and at most one answer: its roles are "
            f'{listing(roles)}. Save the text under "text", and its label under "label".'
        )
    text, *answers = (_text_of(place, content) for _, content in turns)
    rest = {title: value for title, value in record.items() if title != key}
    if not answers or any(is_label_title(str(title)) for title in rest):
        return {"text": text, **rest}
    label = answers[0].strip()
    if len(label) > _LONGEST_LABEL or "\n" in label:
        raise InputError(
            f"{place} has an answer of the assistant that is too long for a label. "
            'Save the name of its class under "label".'
        )
    return {"text": text, "label": label, **rest}


def _text_of(place: str, content: Cell) -> str:
    """A message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(_text_of(place, part) for part in content)
    if not isinstance(content, dict):
        return cell_text(content)
    if not isinstance(content.get("text"), str):
        raise InputError(f"{place} has a message with more than text, such as an image.")
    return str(content["text"])
