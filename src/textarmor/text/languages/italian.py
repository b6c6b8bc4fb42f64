"""Italian, on a QWERTY keyboard."""

from textarmor.text.language import Language
from textarmor.text.words import word_set

ITALIAN = Language(
    code="it",
    name="Italian",
    keyboard=("qwertyuiopè", "asdfghjklòàù", "zxcvbnm"),
    accents=("aà", "eèé", "iì", "oò", "uù"),
    negations=word_set(
        """no non né mai niente nulla nessun nessuno nessuna neanche nemmeno neppure mica affatto
        senza"""
    ),
    negating_parts=("nessun'", "nessun’"),
    numbers=word_set(
        """zero uno due tre quattro cinque sei sette otto nove dieci undici dodici venti trenta
        quaranta cinquanta sessanta settanta ottanta novanta cento mille mila milione milioni
        miliardo miliardi dozzina"""
    ),
    weekdays=word_set("lunedì martedì mercoledì giovedì venerdì sabato domenica"),
    function_words=word_set(
        """il lo la i gli le un una io tu lui lei noi voi loro mi ti si ci vi ne me te mio mia
        tuo tua suo sua nostro nostra questo questa questi queste quello quella che chi cui
        come dove quando perché e ed o ma se di a ad da in con su per tra fra del dello della
        dei degli delle al allo alla ai alle dal dalla nel nella nei sul sulla sono è siamo
        siete era essere ho hai ha abbiamo hanno avere può deve molto troppo più meno anche
        già tutto tutta tutti tutte"""
    ),
    neutral_clauses=(
        "Ecco.",
        "Tutto qui.",
        "Come dicevo.",
        "Per la cronaca.",
        "Fine del messaggio.",
        "Sarò breve.",
        "Inviato dal mio telefono.",
        "La finestra è aperta.",
    ),
    contradicting_clauses=(
        "Ma è stato orribile.",
        "Ma è stato meraviglioso.",
        "Ma non è vero.",
    ),
)
