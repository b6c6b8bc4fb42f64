"""Any language without a file of its own. It has no keyboard, accents or clauses."""

from textarmor.text.frequencies import frequency_ranks
from textarmor.text.language import MULTILINGUAL_MASKED_MODEL, Language
from textarmor.text.words import word_set

_FUNCTION_WORDS = 60  # the commonest words of any language are mostly these
# The multilingual similarity model was not trained on these.
_WITHOUT_SIMILARITY = ("bn", "is", "ta", "tl")
_NAMES_AND_NEGATIONS = {
    "ar": ("Arabic", "لا ما لم لن ليس ليست غير بدون مش أبدا ولا"),
    "bg": ("Bulgarian", "не няма никога нищо нито без"),
    "bn": ("Bengali", "না নয় নেই নি নাই ছাড়া"),
    "ca": ("Catalan", "no mai res ni cap gens sense tampoc"),
    "cs": ("Czech", "ne není nejsou nebyl nebyla nebylo nikdy nic ani žádný bez"),
    "da": ("Danish", "ikke nej aldrig ingen intet uden"),
    "el": ("Greek", "δεν δε μη μην όχι ποτέ τίποτα ούτε χωρίς καθόλου"),
    "fa": ("Persian", "نه نیست نبود هرگز هیچ بدون"),
    "fi": ("Finnish", "ei en et emme ette eivät eikä älä koskaan ilman"),
    "he": ("Hebrew", "לא אין אל בלי ללא מעולם"),
    "hi": ("Hindi", "नहीं न ना मत बिना"),
    "hu": ("Hungarian", "nem ne nincs soha sem semmi nélkül"),
    "id": ("Indonesian", "tidak tak bukan belum jangan tanpa nggak gak"),
    "ko": ("Korean", "안 못 아니 아니다 없다 없는 않다 않는 않은 전혀"),
    "nl": ("Dutch", "niet nee geen nooit niets niks niemand nergens zonder"),
    "no": ("Norwegian", "ikke nei aldri ingen ingenting uten"),
    "pl": ("Polish", "nie nigdy nic nikt ani żaden bez"),
    "ro": ("Romanian", "nu nici niciodată nimic nimeni fără"),
    "sv": ("Swedish", "inte ej nej aldrig ingen inget inga utan"),
    "tr": ("Turkish", "değil değildi yok hayır hiç asla"),
    "uk": ("Ukrainian", "не ні немає ніколи нічого ніхто без"),
    "vi": ("Vietnamese", "không chưa chẳng chả đừng"),
}


def other_language(code: str) -> Language:
    """The language with its common words and its main negations, as far as those are known."""
    name, negations = _NAMES_AND_NEGATIONS.get(code, (f"the language {code!r}", ""))
    common = list(frequency_ranks(code))
    has_swaps = bool(common) and code not in _WITHOUT_SIMILARITY
    return Language(
        code=code,
        name=name,
        negations=word_set(negations),
        function_words=frozenset(common[:_FUNCTION_WORDS]),
        masked_model=MULTILINGUAL_MASKED_MODEL if has_swaps else None,
    )
