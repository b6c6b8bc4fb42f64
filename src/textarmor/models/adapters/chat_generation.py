"""A local chat model's greedy answers, with the log-probabilities that tell its labels apart."""

import copy
import re
from collections.abc import Sequence
from itertools import takewhile

import torch
from torch import Tensor
from transformers import Cache, PreTrainedTokenizerBase

from textarmor.models.adapters.chat import Completion, Prompt, Token
from textarmor.runtime.batching import batches
from textarmor.runtime.device import token_budget
from textarmor.runtime.families import Network, attends_to_all
from textarmor.runtime.hub import quiet_transformers

type Ids = list[int]

_LIKELIEST = 20


class Generator:
    """Answers chats that all start with the same `prefix`, whose states are computed once."""

    def __init__(
        self, network: Network, tokenizer: PreTrainedTokenizerBase, prompt: Prompt, prefix: Ids
    ) -> None:
        self._network = network
        self._tokenizer = tokenizer
        self._max_tokens = prompt.answer_tokens
        self._prefix = prefix
        self._prefix_states: Cache | None = None
        self._end_ids = _end_ids(network, tokenizer)
        self._settled = _settled_answer(prompt.labels)
        self._token_texts = _token_texts(tokenizer, network.config.get_text_config().vocab_size)
        self._label_ids = _label_ids(self._token_texts, prompt.labels)

    def complete(self, chats: Sequence[Ids], *, draft: bool) -> list[Completion]:
        """The answer to each chat. Batching may change an answer only if `draft` allows that."""
        is_half_precision = self._network.dtype in (torch.float16, torch.bfloat16)
        with quiet_transformers(), torch.no_grad():
            if attends_to_all(self._network) and (draft or not is_half_precision):
                return self._in_batches(chats)
            return [self._generate([chat], 0, None)[0] for chat in chats]

    def _in_batches(self, chats: Sequence[Ids]) -> list[Completion]:
        budget = token_budget(self._network.device)
        completions: dict[int, Completion] = {}
        for batch in batches([len(chat) for chat in chats], budget, budget // 16):
            rows = [chats[index] for index in batch]
            shared = len(common_start([self._prefix, *(row[:-1] for row in rows)]))
            answers = self._generate(rows, shared, self._states(shared, len(rows)))
            completions.update(zip(batch, answers, strict=True))
        return [completions[index] for index in range(len(chats))]

    def _states(self, tokens: int, rows: int) -> Cache | None:
        """For each of the rows, a copy of the keys and values of the prefix's first tokens."""
        if tokens == 0:
            return None
        if self._prefix_states is None:
            prefix = torch.tensor([self._prefix], device=self._network.device)
            self._prefix_states = self._network.base_model(prefix, use_cache=True).cache
        states = copy.deepcopy(self._prefix_states)
        if tokens < len(self._prefix):
            states.crop(tokens - len(self._prefix))
        states.batch_repeat_interleave(rows)
        return states

    def _generate(self, rows: Sequence[Ids], shared: int, states: Cache | None) -> list[Completion]:
        """The rows are padded after their `shared` tokens, so that they start and end together."""
        width = max(map(len, rows))
        # Padding is marked by -1, from which the attention mask is made below.
        padded = torch.tensor(
            [[*row[:shared], *[-1] * (width - len(row)), *row[shared:]] for row in rows],
            device=self._network.device,
        )
        steps: list[list[dict[int, float]]] = []

        def record(_ids: Tensor, logits: Tensor) -> Tensor:
            steps.append(self._candidates(logits))
            return logits

        def is_settled(ids: Tensor, _logits: object, **_others: object) -> Tensor:
            answers = self._tokenizer.batch_decode(ids[:, width:])
            return ids.new_tensor([bool(self._settled.match(text)) for text in answers]).bool()

        generated = self._network.generate(
            padded.clamp(min=0),
            attention_mask=(padded >= 0).long(),
            cache=states,
            logits_processor=[record],
            stopping_criteria=[is_settled],
            max_new_tokens=self._max_tokens,
            eos_token_id=self._end_ids,
            pad_token_id=self._end_ids[0],
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            use_cache=True,
        )
        answers = zip(generated[:, width:].tolist(), zip(*steps, strict=True), strict=True)
        return [self._completion(ids, candidates) for ids, candidates in answers]

    def _candidates(self, logits: Tensor) -> list[dict[int, float]]:
        """For each row, the log-probabilities of the likeliest tokens and of the labels' pieces."""
        logprobs = logits.float().log_softmax(dim=1).cpu()
        likeliest = logprobs.topk(_LIKELIEST).indices
        ids = torch.cat([likeliest, self._label_ids.expand(len(logits), -1)], dim=1)
        rows = zip(ids.tolist(), logprobs.gather(1, ids).tolist(), strict=True)
        return [dict(zip(row_ids, values, strict=True)) for row_ids, values in rows]

    def _completion(self, ids: Ids, steps: Sequence[dict[int, float]]) -> Completion:
        answer = list(takewhile(lambda token: token not in self._end_ids, ids))
        texts = self._token_texts
        tokens = [
            Token(texts[token], [(texts[i], logprob) for i, logprob in candidates.items()])
            for token, candidates in zip(answer, steps, strict=False)
        ]
        return Completion(str(self._tokenizer.decode(answer, skip_special_tokens=True)), tokens)


def common_start(rows: Sequence[Ids]) -> Ids:
    """The tokens that all the rows start with."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))
    return [column[0] for column in columns]


def _end_ids(network: Network, tokenizer: PreTrainedTokenizerBase) -> Ids:
    configured = network.generation_config.eos_token_id
    ids = configured if isinstance(configured, list) else [configured]
    return [token for token in (*ids, tokenizer.eos_token_id) if token is not None]


def _settled_answer(labels: Sequence[str]) -> re.Pattern[str]:
    """Matches an answer that has named its label for good, so that the rest is not needed."""
    names = [label.casefold() for label in labels]
    # A label that starts another one settles nothing, since the answer may go on.
    final = [name for name in names if sum(other.startswith(name) for other in names) == 1]
    return re.compile(rf"\s*({'|'.join(map(re.escape, final))})[\s.,:;!]", re.IGNORECASE)


def _token_texts(tokenizer: PreTrainedTokenizerBase, count: int) -> list[str]:
    """The text of each token. It is decoded after another, which keeps any space before it."""
    backend = tokenizer.backend_tokenizer
    before = backend.encode("a", add_special_tokens=False).ids
    skipped = len(backend.decode(before))
    return [text[skipped:] for text in backend.decode_batch([[*before, i] for i in range(count)])]


def _label_ids(token_texts: Sequence[str], labels: Sequence[str]) -> Tensor:
    """The tokens that may be a piece of a label."""
    names = "\n".join(labels).casefold()
    pieces = (text.strip().casefold() for text in token_texts)
    ids = [token for token, piece in enumerate(pieces) if piece and piece in names]
    return torch.tensor(ids, dtype=torch.long)
