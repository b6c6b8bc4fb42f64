"""Japanese. It is typed by sound, so no character has neighbouring keys."""

from textarmor.text.language import Language
from textarmor.text.words import word_set

JAPANESE = Language(
    code="ja",
    name="Japanese",
    negations=word_set("ない なく ず ぬ ん ませ いいえ 不 無 非 未"),
    negating_parts=("ない", "なかっ", "なけれ", "ません", "無い", "無く", "不"),
    numbers=word_set("零 一 二 三 四 五 六 七 八 九 十 百 千 万 億 半"),
    weekdays=word_set(
        """月曜 火曜 水曜 木曜 金曜 土曜 日曜 月曜日 火曜日 水曜日 木曜日 金曜日 土曜日
        日曜日"""
    ),
    function_words=word_set(
        """の に は を が と で も へ や か ね よ て た だ な し から まで より
        です でし ます まし する いる ある これ それ あれ この その あの こと もの 私
        僕 彼 彼女"""
    ),
    neutral_clauses=(
        "以上です。",
        "ちなみに。",
        "ご参考まで。",
        "手短に書きます。",
        "携帯から送信。",
        "窓が開いています。",
    ),
    contradicting_clauses=(
        "でも最悪でした。",
        "でも最高でした。",
        "でもそれは間違いです。",
    ),
)
