"""German, on a QWERTZ keyboard."""

from textarmor.text.language import Language
from textarmor.text.words import word_set

GERMAN = Language(
    code="de",
    name="German",
    keyboard=("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    accents=("aä", "oö", "uü", "sß"),
    negations=word_set(
        """nicht nichts nix nein nee nie niemals niemand niemandem niemanden nirgends nirgendwo
        kein keine keinem keinen keiner keines keins keinerlei keineswegs keinesfalls weder
        ohne kaum selten nich net"""
    ),
    numbers=word_set(
        """null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig dreißig
        vierzig fünfzig sechzig siebzig achtzig neunzig hundert tausend million millionen
        milliarde milliarden dutzend"""
    ),
    weekdays=word_set("""montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag"""),
    function_words=word_set(
        """der die das den dem des ein eine einem einen einer eines ich du er sie es wir ihr mich
        mir dich dir ihn ihm ihnen uns euch sich man mein meine dein deine sein seine ihre
        unser unsere dieser diese dieses diesem diesen wer was wie wo wann warum und oder aber
        denn dass weil wenn ob als da in im an am auf aus bei beim mit nach von vom vor zu zum
        zur für gegen um durch über unter zwischen seit bis bin bist ist sind seid war waren
        habe hast hat haben hatte hatten werde wird werden wurde wurden kann können muss
        müssen soll sollen will wollen auch nur noch schon so sehr mehr alle alles"""
    ),
    trusts_swaps=True,
    neutral_clauses=(
        "Nun ja.",
        "So viel dazu.",
        "Das ist alles.",
        "Wie gesagt.",
        "Ende der Nachricht.",
        "Nur zur Information.",
        "Von meinem Handy gesendet.",
        "Das Fenster ist offen.",
    ),
    contradicting_clauses=(
        "Aber es war schrecklich.",
        "Aber es war wunderbar.",
        "Aber das stimmt nicht.",
    ),
)
