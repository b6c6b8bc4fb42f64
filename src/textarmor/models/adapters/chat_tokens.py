"""From a text to the tokens that a local chat model reads, with the text kept as data."""

import re
from collections.abc import Sequence
from uuid import uuid4

from jinja2 import TemplateError
from tokenizers import Tokenizer
lazy from transformers import PreTrainedTokenizerBase

from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.models.adapters.chat import Message, Prompt

type Span = tuple[int, int]


class ChatTokenizer:
    """Puts a text in the prompt, and that in the model's chat template.

    The template sees only a marker in the text's place. A special token in the text is encoded
    character by character, so that it cannot act as one.

    Args:
        tokenizer: The model's tokenizer, which has a chat template.
        prompt: What the model is asked.
        max_tokens: The most tokens in a chat. A text is cut at its end to fit.
    """

    def __init__(self, tokenizer: PreTrainedTokenizerBase, prompt: Prompt, max_tokens: int) -> None:
        self._tokenizer = tokenizer
        self._prompt = prompt
        self._max_tokens = max_tokens
        self._marker = uuid4().hex
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        added = self._backend.get_added_tokens_decoder()
        self._special_ids = {i for i, token in added.items() if not token.content.isalnum()}
        self._special_ids.discard(tokenizer.unk_token_id)
        self._has_system_role = self._keeps_system_message()

    def encode(self, text: Text) -> list[int]:
        """The chat about the text, up to where the answer starts."""
        _, ids = self._fitted(text)
        return ids

    def visible(self, text: str) -> tuple[int, int]:
        """The span of the text that is left after the cut."""
        (kept,), _ = self._fitted(text)
        return 0, len(kept)

    def _fitted(self, text: Text) -> tuple[list[str], list[int]]:
        """The text's fields and the chat's tokens, after cutting the longest field to fit."""
        fields = [text] if isinstance(text, str) else list(text)
        ids = self._ids(fields)
        while len(ids) > self._max_tokens:
            longest = max(fields, key=len)
            if not longest:
                raise InputError("The prompt is longer than the chat model can read. Shorten it.")
            fields[fields.index(longest)] = longest[: len(longest) * self._max_tokens // len(ids)]
            ids = self._ids(fields)
        return fields, ids

    def _ids(self, fields: Sequence[str]) -> list[int]:
        chat, text_spans = self._chat(fields)
        encoding = self._backend.encode(chat, add_special_tokens=False)
        ids = []
        for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if token in self._special_ids and _comes_from_text(chat, (start, end), text_spans):
                ids += self._spelled_out(chat[start:end])
            else:
                ids.append(token)
        return ids

    def _spelled_out(self, characters: str) -> list[int]:
        encodings = self._backend.encode_batch(list(characters), add_special_tokens=False)
        return [i for encoding in encodings for i in encoding.ids if i not in self._special_ids]

    def _chat(self, fields: Sequence[str]) -> tuple[str, list[Span]]:
        """The whole chat as one string, and where the text's fields lie in it."""
        marked = [self._marked(field, index) for index, field in enumerate(fields)]
        messages = self._prompt.messages(marked[0] if len(marked) == 1 else tuple(marked))
        if not self._has_system_role:
            content = "\n\n".join(message["content"] for message in messages)
            messages = [Message(role="user", content=content)]
        chat, *rest = re.split(rf"{self._marker}(\d)", self._rendered(messages))
        spans = []
        for index, following in zip(rest[::2], rest[1::2], strict=True):
            field = fields[int(index)].strip()
            spans.append((len(chat), len(chat) + len(field)))
            chat += field + following
        return chat, spans

    def _marked(self, field: str, index: int) -> str:
        """A marker for the field, inside its own white space, which a template may trim."""
        stripped = field.strip()
        return field.replace(stripped, f"{self._marker}{index}", 1) if stripped else field

    def _keeps_system_message(self) -> bool:
        """Whether the template keeps a system message. Some refuse one, and some drop it."""
        system = Message(role="system", content=self._marker)
        try:
            return self._marker in self._rendered([system, Message(role="user", content="hello")])
        except TemplateError:
            return False

    def _rendered(self, messages: Sequence[Message]) -> str:
        chat = self._tokenizer.apply_chat_template(
            [dict(message) for message in messages],  # type: ignore[arg-type]
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        return str(chat)


def _comes_from_text(chat: str, token: Span, text_spans: Sequence[Span]) -> bool:
    """Whether any of the token's characters, white space aside, is the text's."""
    return any(chat[max(token[0], start) : min(token[1], end)].strip() for start, end in text_spans)
