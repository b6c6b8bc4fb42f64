"""Chinese. It is typed by sound, so its usual typo is another character of the same sound."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple, override

lazy import pypinyin

from textarmor.text.frequencies import frequency_ranks
from textarmor.text.language import Language
from textarmor.text.segmentation import UNSPACED
from textarmor.text.words import word_set

_COMMON_CHARACTERS = 3000
_MOST_HOMOPHONES = 4


class _Sound(NamedTuple):
    syllable: str
    with_tone: str


class Chinese(Language):
    """Mandarin, as it is typed in pinyin."""

    @override
    def homophones(self, letter: str) -> str:
        # Pinyin is typed without tones, but a homophone of the same tone is the easiest to read.
        sound = _sound(letter)
        alike = _common_by_syllable().get(sound.syllable, {})
        others = [other for other in alike if other != letter]
        same_tone = [other for other in others if alike[other] == sound]
        return "".join((same_tone or others)[:_MOST_HOMOPHONES])

    @override
    def reads_as_slip(self, word: str, typo: str) -> bool:
        if self._numerals(typo) != self._numerals(word):
            return False
        doubled = (2 * character for character in word)
        if any(pair in typo and pair not in word and self.is_word(pair) for pair in doubled):
            return False  # some characters make another word when they are doubled, as in 好好
        if len(word) == len(typo) == 1:
            # Nearly every character is a word too, so a lone one must have exactly the same sound.
            return _sound(typo) == _sound(word)
        return not self.is_word(typo)

    def _numerals(self, word: str) -> list[tuple[int, str]]:
        return [(place, each) for place, each in enumerate(word) if each in self.numbers]


def _sound(character: str) -> _Sound:
    """The character's usual pronunciation."""
    with_tone = pypinyin.pinyin(character)[0][0]
    return _Sound(pypinyin.lazy_pinyin(character)[0], with_tone)


@cache
def _common_by_syllable() -> dict[str, dict[str, _Sound]]:
    """The common characters of each syllable, the commonest first."""
    characters = dict.fromkeys(UNSPACED.findall("".join(frequency_ranks("zh"))))
    by_syllable: dict[str, dict[str, _Sound]] = defaultdict(dict)
    for character in list(characters)[:_COMMON_CHARACTERS]:
        sound = _sound(character)
        by_syllable[sound.syllable][character] = sound
    return dict(by_syllable)


CHINESE = Chinese(
    code="zh",
    name="Chinese",
    inflects=False,
    negations=word_set("不 没 沒 别 別 非 未 否"),
    negating_parts=("不", "没", "沒", "无", "無", "勿", "并非", "並非", "从未", "從未", "尚未"),
    numbers=word_set("零 一 二 两 兩 三 四 五 六 七 八 九 十 百 千 万 萬 亿 億 半"),
    weekdays=word_set(
        """星期一 星期二 星期三 星期四 星期五 星期六 星期天 星期日 周一 周二 周三 周四 周五
        周六 周日"""
    ),
    function_words=word_set(
        """的 地 得 了 着 过 是 在 有 和 与 或 但 而 就 都 也 还 又 才 把 被 给
        对 从 到 我 你 您 他 她 它 我们 你们 他们 这 那 个 吗 呢 吧 啊"""
    ),
    neutral_clauses=(
        "就这样。",
        "以上。",
        "顺便说一下。",
        "消息结束。",
        "发自我的手机。",
        "窗户开着。",
    ),
    contradicting_clauses=(
        "但是太糟糕了。",
        "但是太棒了。",
        "但这不是真的。",
    ),
)
