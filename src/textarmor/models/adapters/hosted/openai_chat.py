"""OpenAI's chat completions, which llama.cpp, vLLM, Ollama and many services speak too."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.models.adapters.chat import (
    NO_ANSWER_NOTE,
    Completion,
    Prompt,
    Token,
    read_completions,
)
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.adapters.hosted.classifier import HostedClassifier
from textarmor.models.adapters.hosted.client import PROBE, Client, Rejected
from textarmor.models.options import ModelOptions
from textarmor.tasks.classification.model import Predictions
from textarmor.tasks.model import Model


class _Candidate(BaseModel):
    token: str
    logprob: float | None
    """Null stands for minus infinity, which JSON lacks."""


class _Token(_Candidate):
    top_logprobs: list[_Candidate] | None = None

    def read(self) -> Token:
        candidates = self.top_logprobs or []
        if all(each.token != self.token for each in candidates):
            candidates = [*candidates, self]
        scored = [(each.token, each.logprob) for each in candidates if each.logprob is not None]
        return Token(self.token, scored)


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None

    def read(self) -> Completion:
        if self.message.refusal or not self.message.content:
            return Completion("")
        tokens = self.logprobs.content if self.logprobs else None
        return Completion(self.message.content, [token.read() for token in tokens or ()])


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The chat model, which chooses among `--labels`, or else among the data's labels."""
    labels = options.label_names
    if not labels and (options.prompt or not all(map(str.isdecimal, known))):
        labels = list(known)
    prompt = Prompt.read(options.prompt, labels)
    client = Client(Address.parse(url, "/v1/chat/completions"), options, batch_limit=1)
    return HostedChatModel(client, prompt, options.model_name)


class HostedChatModel(HostedClassifier):
    """A chat model that is asked for one text's label in each request."""

    reads_pairs = True
    guarded = True  # an answer without a label has the verdict review
    reads_instructions = True
    notes = (NO_ANSWER_NOTE,)

    def __init__(self, client: Client, prompt: Prompt, model_name: str | None) -> None:
        self.client = client
        self.name = f"{model_name} at {client.name}" if model_name else client.name
        self.labels = prompt.labels
        self._prompt = prompt
        self._parameters: dict[str, object] = {
            "temperature": 0,
            "max_completion_tokens": prompt.answer_tokens,
            "logprobs": True,
            "top_logprobs": 20,
        }
        if model_name:
            self._parameters["model"] = model_name
        first = self._probe()
        if first.finish_reason == "length" and not first.message.content:
            raise InputError(
                f"{self.name} wrote no answer in {prompt.answer_tokens} tokens. If it reasons "
                "first, turn that off on the server, or choose another --model-name."
            )

    def _classify(self, texts: Sequence[Text]) -> Predictions:
        (text,) = texts
        try:
            completion = self._complete(text).read()
        except Rejected as error:
            if "content_filter" not in error.message:  # some services refuse with status 400
                raise
            completion = Completion("")
        return read_completions([completion], self._prompt.labels)

    def _complete(self, text: Text) -> _Choice:
        body = {"messages": self._prompt.messages(text), **self._parameters}
        return self.client.post(body, _Reply).choices[0]

    def _probe(self) -> _Choice:
        """The first answer, after giving up the parameters that this server rejects."""
        text = (PROBE, PROBE) if "{text_pair}" in self._prompt.template else PROBE
        while True:
            try:
                return self._complete(text)
            except Rejected as error:
                if not self._give_up_parameter(error.message):
                    raise

    def _give_up_parameter(self, complaint: str) -> bool:
        """Replace or drop a parameter that the complaint names. False if it names none."""
        parameters = self._parameters
        named = {name for name in parameters if name in complaint}
        if "max_completion_tokens" in named:
            parameters["max_tokens"] = parameters.pop("max_completion_tokens")
        elif "top_logprobs" in named and parameters["top_logprobs"] != 5:
            parameters["top_logprobs"] = 5
        elif "logprobs" in named:
            del parameters["logprobs"], parameters["top_logprobs"]
        elif "temperature" in named:
            del parameters["temperature"]
        else:
            return False
        return True
