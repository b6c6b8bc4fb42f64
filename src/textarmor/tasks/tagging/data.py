"""From sentences of tokens and tags to examples with entities."""

from collections.abc import Sequence
from dataclasses import replace

from textarmor.core.dataset import Dataset, Example, Skipped
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import label_key
from textarmor.data.skipping import no_examples, refused_rows
from textarmor.data.table import Table
from textarmor.data.tags import OUTSIDE, UNTYPED, parse_tag
from textarmor.tasks.tagging.entities import Entity, Spans, entities_of
from textarmor.tasks.tagging.model import Tagger
from textarmor.tasks.tagging.tables import cell_items


def to_tagged(table: Table, names: Sequence[str] = ()) -> Dataset:
    """The examples of a `tagged_table`. Numbered tags take the source's names, or else `names`."""
    tag_names = table.class_names.get(table.columns[1], names)
    refused = refused_rows(table, (0, 1))
    spellings: dict[str, str] = {}
    examples = []
    skipped = []
    for row in range(len(table.rows)):
        if row in refused:
            skipped.append(refused[row])
        elif sentence := _sentence(table, row, tag_names):
            tokens = [token for token, _ in sentence]
            tags = [_respelt(tag, spellings) for _, tag in sentence]
            text = " ".join(tokens).encode(errors="replace").decode()
            examples.append(Example(row, text, entities_of(_spans(tokens), tags)))
        else:
            skipped.append(Skipped(row, "empty text"))
    if not examples:
        raise no_examples(table, skipped)
    return Dataset(table.name, tuple(examples), tuple(skipped), notes=table.notes, task=Tagger.task)


def _sentence(table: Table, row: int, tag_names: Sequence[str]) -> list[tuple[str, str]]:
    """The row's tokens that are not blank, each with its named tag."""
    tokens = cell_items(table.rows[row][0])
    tags = cell_items(table.rows[row][1])
    if len(tokens) != len(tags):
        raise InputError(
            f"Row {row} of {table.name} has {len(tokens)} tokens, but {len(tags)} tags."
        )
    if any(tag.isdecimal() and int(tag) >= len(tag_names) for tag in tags):
        raise InputError(
            f"The tags of {table.name} are numbers. Name them in order with --labels, "
            "such as O,B-PER,I-PER."
        )
    tags = [tag_names[int(tag)] if tag.isdecimal() else tag for tag in tags]
    # A space inside a token would split it, so it becomes a no-break space.
    tokens = [token.strip().replace(" ", "\xa0") for token in tokens]
    return [(token, tag) for token, tag in zip(tokens, tags, strict=True) if token]


def _spans(tokens: Sequence[str]) -> Spans:
    """Where the tokens lie when they are joined by single spaces."""
    spans = []
    start = 0
    for token in tokens:
        spans.append((start, start + len(token)))
        start += len(token) + 1
    return spans


def _respelt(tag: str, spellings: dict[str, str]) -> str:
    """The tag with its type in the letter case that `spellings` saw first."""
    prefix, entity_type = parse_tag(tag)
    if not entity_type:
        return OUTSIDE
    return f"{prefix}-{spellings.setdefault(entity_type.casefold(), entity_type)}"


def entity_types(data: Dataset) -> list[str]:
    """The types of the data's entities, sorted."""
    return sorted({entity.type for example in data.examples for entity in example.label})


def training_tags(data: Dataset) -> tuple[str, ...]:
    """The IOB2 tags that a tagger needs for the data's entities."""
    types = entity_types(data)
    if not types:
        raise InputError(f"{data.name} has no entities to learn.")
    return OUTSIDE, *(f"{prefix}-{name}" for name in types for prefix in "BI")


def _spellings(data_types: Sequence[str], types: Sequence[str]) -> dict[str, str]:
    """The model's spelling of each entity type, by its `label_key`.

    If each side has a single type, and one side's tags are untyped (B, I, O), the two match.
    """
    if len(data_types) == len(types) == 1 and UNTYPED in (*data_types, *types):
        return {label_key(data_types[0]): types[0]}
    return {label_key(name): name for name in types}


def types_match(data: Dataset, types: Sequence[str]) -> bool:
    """Whether each of the data's entity types is one of these."""
    data_types = entity_types(data)
    return set(map(label_key, data_types)) <= _spellings(data_types, types).keys()


def match_types(data: Dataset, types: Sequence[str], tags: Sequence[str] = ()) -> Dataset:
    """The data with each entity's type as the model spells it. `tags` are a loaded model's."""
    data_types = entity_types(data)
    if not types_match(data, types):
        advice = "Use the same names in both."
        if tags:
            advice = f"Give --labels {','.join(tags)}, but with the data's names for the types."
        raise InputError(
            f"Cannot match the entity types of {data.name} ({listing(data_types)}) with "
            f"the model's ({listing(types)}). {advice}"
        )
    spellings = _spellings(data_types, types)

    def matched(entity: Entity) -> Entity:
        return entity._replace(type=spellings[label_key(entity.type)])

    examples = [
        example._replace(label=tuple(map(matched, example.label))) for example in data.examples
    ]
    return replace(data, examples=tuple(examples))
